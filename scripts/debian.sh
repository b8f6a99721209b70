# shellcheck shell=bash
# Packages of another Debian release, from this machine's mirror, to unpack and not to install.

debian_mirror() (
  # shellcheck disable=SC1091
  source /etc/os-release
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $VERSION_CODENAME" | sed -n 1p
)

# use_debian_suites FOLDER ARCHITECTURE 'SUITE...' [deb-src]: sets `apt` to a command that knows only those suites.
# It keeps its state in FOLDER, so the system's lists and packages stay as they are.
use_debian_suites() {
  local work=$1 mirror suite kind
  mirror=$(debian_mirror)
  [[ $mirror ]] || { echo "apt's lists name no Debian mirror: run apt-get update" >&2 && return 1; }
  mkdir -p "$work"/{lists/partial,archives/partial,sources.d}
  for suite in $3; do
    for kind in deb "${@:4}"; do
      echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done
  done >"$work/sources.list"
  cat >"$work/apt.conf" <<END
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "$work/sources.d";
Dir::State::Lists "$work/lists";
Dir::State::status "/dev/null";
Dir::Cache "$work";
APT::Architecture "$2";
APT::Architectures "$2";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt=(apt-get -qq -c "$work/apt.conf")
  "${apt[@]}" update >&2
}
