"""fetch_onnxruntime_headers.py FOLDER: copies ONNX Runtime's headers out of its conda-forge package.

The onnxruntime wheel has none. Needs py-rattler.
"""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from rattler import Client, Gateway
from rattler.package_streaming import download_and_extract

# The oldest API that the provider supports. The headers are the same on every platform.
PACKAGE = "onnxruntime-cpp==1.24.2"
SHA256 = bytes.fromhex("b7bfb985994f2fd5efec3e513e07f4ee54b5b452db93f9e3c377fbffc4a1561c")


async def fetch(folder: Path) -> None:
    (records,) = await Gateway().query(["conda-forge"], ["linux-64"], [PACKAGE], recursive=False)
    urls = [record.url for record in records if record.sha256 == SHA256]
    if not urls:
        sys.exit(f"conda-forge does not offer the expected build of {PACKAGE}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        await download_and_extract(Client(), urls[0], Path(work), SHA256)
        shutil.move(Path(work, "include/onnxruntime/core/session"), folder)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]))) if len(sys.argv) == 2 else sys.exit(__doc__)
