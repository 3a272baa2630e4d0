# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs, and the function that installs them. Source this file.

build_packages=(gcc libc6-dev cmake make pkg-config libcjson-dev libassimp-dev libpng-dev libjpeg-dev
  libopenexr-dev)
test_packages=(libcmocka-dev assimp-testmodels libopenmpi-dev openmpi-bin locales
  python3 python3-dev python3-venv)

core_count() { getconf _NPROCESSORS_ONLN; }

# Installs those that are missing. Without apt it only names them, and the build finds what it can.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs what Debian packages as: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package; do
    dpkg-query --show --showformat='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return
    fi
    sudo=(sudo)
  fi
  echo "Installing missing packages with apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Makes .venv in the current folder, with the Python tools of scripts/requirements.txt, and uses it.
need_python_tools() {
  if ! cmp -s scripts/requirements.txt .venv/requirements.txt; then
    echo "Installing the Python packages of scripts/requirements.txt into .venv" >&2
    python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt .venv/
  fi
  PATH=$PWD/.venv/bin:$PATH
}

embree_prefix=${EMBREE_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/raygrove/embree}

# Fetches Embree from conda-forge, unless it is there. Fails if it cannot be had.
need_embree() {
  [[ -d $embree_prefix/include/embree4 ]] && return
  if [[ -n ${EMBREE_PREFIX:-} ]] || ! command -v micromamba >/dev/null; then
    echo "Embree 4 is not in $embree_prefix. Set EMBREE_PREFIX, or install micromamba." >&2
    return 1
  fi
  echo "Fetching Embree 4.4.1 from conda-forge into $embree_prefix" >&2
  micromamba create --yes --quiet --prefix "$embree_prefix" --channel conda-forge embree=4.4.1 >&2
}
