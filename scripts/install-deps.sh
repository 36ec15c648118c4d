#!/usr/bin/env bash
# Installs what is missing for one purpose. It never starts or enables a service.
set -euo pipefail

purpose=$1
deps=$(realpath -m "$2/deps")
[[ $purpose == page ]] || mkdir -p "$deps"

library_packages=(libfmt-dev libcli11-dev nlohmann-json3-dev libtomlplusplus-dev libzstd-dev zlib1g-dev
  libpugixml-dev liblua5.4-dev libssl-dev libpcre2-dev libsqlite3-dev libagg-dev libstb-dev fonts-dejavu-core
  libsnappy-dev libnghttp2-dev libutf8proc-dev)
build_packages=(g++ cmake ninja-build ccache python3 libboost-dev "${library_packages[@]}")
# Node.js is often installed some other way.
command -v npm >/dev/null || build_packages+=(nodejs npm)
wheel_packages=(python3-pip python3-setuptools python3-wheel python3-venv)
test_packages=(libgtest-dev libgmock-dev python3-pytest python3-jsonschema openssl openmpi-bin iproute2
  slurm-wlm-basic-plugins slurm-wlm-mysql-plugin libmariadb3 acl python3-grpcio python3-yaml python3-aiosmtpd
  mariadb-client sqlite3 rsync
  zsh fish man-db libpython3-dev "${wheel_packages[@]}")
lint_packages=(git clang-format-19 clang-tidy-19 shellcheck mypy)

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root. Ask an administrator to run: $*" >&2
    return 1
  fi
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Assuming that the equivalents of these are installed: $*"
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing missing packages: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Arguments: the folder, then the packages. Installing them would enable their services.
unpack_packages() {
  local folder=$deps/$1
  shift
  [[ ! -d $folder ]] && command -v apt-get >/dev/null || return 0
  echo "Unpacking into $folder, for the tests only: $*"
  local downloads package program libraries
  downloads=$(mktemp -d)
  chmod 777 "$downloads" # apt downloads as a user of its own.
  if (cd "$downloads" && { apt-get download -qq "$@" 2>/dev/null ||
    { as_root apt-get update -qq && apt-get download -qq "$@"; }; }); then
    mkdir -p "$folder"
    for package in "$downloads"/*.deb; do dpkg-deb -x "$package" "$folder"; done
    mapfile -t libraries < <(for package in "$downloads"/*.deb; do dpkg-deb -f "$package" Depends; done |
      tr ',' '\n' | awk '$1 ~ /^lib/ { print $1 }' | sort -u)
    install_packages "${libraries[@]}"
    # Installing would have given Slurm's daemons their plain names.
    for program in "$folder"/usr/sbin/*-wlm; do [[ ! -e $program ]] || mv "$program" "${program%-wlm}"; done
  else
    echo "They could not be downloaded; their tests will be skipped."
  fi
  rm -rf "$downloads"
}

# Arguments: the folder, what goes without it, then micromamba's.
from_conda_forge() {
  local folder=$deps/$1 loss=$2
  shift 2
  [[ ! -d $folder ]] || return 0
  if command -v micromamba >/dev/null; then
    echo "Installing from conda-forge into $folder: ${*: -1}"
    micromamba create -y -q -p "$folder" --override-channels -c conda-forge "$@" >/dev/null && return
    rm -rf "$folder"
  fi
  echo "Without micromamba and conda-forge, $loss will be skipped."
}

# Arguments: the folder and the architecture. They are for another machine, so apt gets lists of its own.
unpack_libraries() {
  local folder=$deps/$1 state package
  [[ ! -d $folder ]] || return 0
  echo "Unpacking Debian's libraries for $2 into $folder"
  state=$(mktemp -d)
  mkdir -p "$state/lists/partial" "$folder.new"
  chmod -R 777 "$state"
  local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::State::Lists=$state/lists"
    -o "Dir::Cache=$state" -o Dir::State::Status=/dev/null)
  (cd "$state" && "${apt[@]}" update && "${apt[@]}" download libboost1.74-dev "${library_packages[@]}")
  for package in "$state"/*.deb; do dpkg-deb -x "$package" "$folder.new"; done
  mv "$folder.new" "$folder"
  rm -rf "$state"
}

# The tests read the stacks of each of these. A "t" marks a free-threaded build.
install_pythons() {
  local version package
  for version in 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t 3.15; do
    if [[ $version == *t ]]; then package=python-freethreading; else package=python; fi
    from_conda_forge "pythons/$version" "the tests with Python $version" "$package=${version%t}"
  done
  from_conda_forge py-spy "the comparisons with py-spy" py-spy
}

install_pytorch() {
  local folder=$deps/pytorch package missing=()
  local packages=(lightning transformers accelerate torchvision pillow pandas datasets jax "jaxlib=*=cpu*" pytorch-cpu)
  from_conda_forge pytorch "the tests with PyTorch" "${packages[@]}"
  [[ -d $folder ]] && command -v micromamba >/dev/null || return 0
  for package in "${packages[@]}"; do
    compgen -G "$folder/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Adding from conda-forge to $folder: ${missing[*]}"
  micromamba install -y -q -p "$folder" --override-channels -c conda-forge "${missing[@]}" >/dev/null ||
    echo "They could not be installed; their tests will be skipped."
}

# Argument: "omit" or "include", for what only the tests and lints need.
install_page_packages() {
  local web stamp
  web=$(dirname "$0")/../web
  stamp=$web/node_modules/.installed
  if cmp -s "$web/package-lock.json" "$stamp-include" || cmp -s "$web/package-lock.json" "$stamp-$1"; then return; fi
  echo "Installing the page's packages into web/node_modules"
  (cd "$web" && npm ci --silent --ignore-scripts "--$1=dev")
  cp "$web/package-lock.json" "$stamp-$1"
}

case $purpose in
page) install_page_packages omit ;;
build) install_packages "${build_packages[@]}" ;;
test)
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_page_packages include
  # Ubuntu has it only as a snap.
  if grep -qs '^ID=debian' /etc/os-release; then install_packages chromium; fi
  unpack_packages slurm slurmctld slurmd slurm-client munge
  unpack_packages slurmdbd slurmdbd
  unpack_packages mariadb mariadb-server-core mariadb-client-core
  unpack_packages node-exporter prometheus-node-exporter
  # Later releases of Debian have promtool in a package of its own.
  # shellcheck disable=SC2046
  unpack_packages prometheus prometheus $(apt-cache pkgnames promtool 2>/dev/null)
  unpack_packages victoria-metrics victoria-metrics
  unpack_packages alertmanager prometheus-alertmanager
  unpack_packages etcd etcd-server
  unpack_packages nginx nginx
  from_conda_forge kubernetes "the tests against Kubernetes" kubernetes-helm kubernetes-server
  from_conda_forge nvml "the tests against NVIDIA's header" --no-deps cuda-nvml-dev
  from_conda_forge trackers "the tests with W&B, MLflow and TensorBoard" python=3.12 pandas tensorboard mlflow-skinny "wandb>=0.19"
  install_pythons
  install_pytorch
  ;;
portable-x86_64 | portable-aarch64)
  install_packages "${build_packages[@]}" "${wheel_packages[@]}" rpm
  if [[ $purpose == *x86_64 ]]; then platform=64 architecture=amd64; else platform=aarch64 architecture=arm64; fi
  [[ $purpose == *$(uname -m) ]] || unpack_packages "$purpose/qemu" qemu-user-static
  from_conda_forge "$purpose/conda" "the packages" "sysroot_linux-$platform=2.28" "gxx_impl_linux-$platform=14"
  unpack_libraries "$purpose/debian" "$architecture"
  ;;
installers) from_conda_forge installers "the tests with pipx, uv and auditwheel" pipx uv auditwheel ;;
clang) install_packages clang-19 libclang-rt-19-dev llvm-19 ;;
bench)
  install_packages time
  from_conda_forge peers "the runs of W&B and prmon" pip prmon "wandb>=0.19"
  [[ ! -d $deps/peers || -x $deps/peers/bin/psrecord ]] || "$deps/peers/bin/pip" install --quiet --retries 0 psrecord ||
    echo "Without PyPI, the run of psrecord will be skipped."
  ;;
guest) install_packages qemu-system-x86 debootstrap e2fsprogs ;;
pytorch) install_pytorch ;;
lint)
  install_packages "${lint_packages[@]}"
  install_page_packages include
  from_conda_forge ruff "ruff" ruff
  ;;
*)
  echo "usage: $0 build|page|test|pytorch|guest|lint|clang|bench|portable-ARCH|installers BUILD_FOLDER" >&2
  exit 2
  ;;
esac
