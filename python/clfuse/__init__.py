"""Where ONNX Runtime and LiteRT find clfuse, which runs their models on a GPU through OpenCL."""

from pathlib import Path

__all__ = ["get_delegate_path", "get_ep_name", "get_ep_names", "get_library_path"]

_FOLDER = Path(__file__).absolute().parent


def get_library_path() -> str:
    """The execution provider, for `onnxruntime.register_execution_provider_library`."""
    return str(_FOLDER / "libonnxruntime_ep_clfuse.so")


def get_ep_name() -> str:
    """The name by which a session asks for the provider, once it is registered."""
    return "ClFuseExecutionProvider"


def get_ep_names() -> list[str]:
    """All providers of the library, as ONNX Runtime's other plugin packages list theirs."""
    return [get_ep_name()]


def get_delegate_path() -> str:
    """The delegate, for LiteRT's `load_delegate`."""
    return str(_FOLDER / "libclfuse_delegate.so")
