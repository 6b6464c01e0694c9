#!/usr/bin/env bash
# Cross-build for aarch64 and run the kernel tests under qemu. For Debian 12, as root; it installs
# the cross compiler and qemu, and unpacks an Arm Python into build/arm.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.venv/bin:$PATH"
work=$PWD/build/arm root=$PWD/build/arm/root

if [ ! -e "$work/ready" ]; then
  mkdir -p "$work/lists/partial" "$work/archives/partial" && : >"$work/status"
  apt-get update -qq && apt-get install -y -qq gcc-aarch64-linux-gnu qemu-user
  arm=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$work/lists"
    -o Dir::State::status="$work/status" -o Dir::Cache::Archives="$work/archives")
  apt-get "${arm[@]}" update -qq
  apt-get "${arm[@]}" install -y -qq --download-only --no-install-recommends \
    python3.11 libpython3.11-dev libstdc++6
  for package in "$work"/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
  python -m pip install --quiet --target "$work/site" --only-binary :all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy narwhals joblib psutil tqdm pytest hypothesis pandas polars scikit-learn pillow
  touch "$work/ready"
fi

printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" "%s/usr/bin/python3.11" "$@"\n' "$root" "$root" >"$work/python"
chmod +x "$work/python"
cat >"$work/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
strip = 'aarch64-linux-gnu-strip'
python = '$work/python'
[built-in options]
c_args = ['-idirafter', '$root/usr/include']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
meson setup --reconfigure --cross-file "$work/cross.ini" -Dpython.platlibdir="$work/site" \
  -Dpython.purelibdir="$work/site" "$work/build" >/dev/null
meson install -C "$work/build" --quiet
tests=$PWD/tests
cd "$work"
PYTHONPATH=$work/site ./python -m pytest -q -p no:cacheprovider -k baseline "$@" "$tests/peaks" \
  "$tests"/{kde,kmeans,kmedoids,neighbors} "$tests/metrics/test_distances.py"
