#!/bin/bash
# Installs what the local cluster and the linters need, and links kubectl and helm into .local/bin.
# shellcheck source=e2e/scripts/common.sh
. "$(dirname "$0")/common.sh"

# Each program, and the Debian package that has it.
declare -A DEBIAN_PACKAGES=(
  [conntrack]=conntrack [containerd]=containerd [git]=git [ip]=iproute2 [iptables]=iptables [jq]=jq
  [lua5.1]=lua5.1 [tinyproxy]=tinyproxy-bin
  [mmdebstrap]=mmdebstrap [openssl]=openssl [shellcheck]=shellcheck [socat]=socat [sysctl]=procps
)

check_prerequisites() {
  local missing=()
  [ "$(id -u)" = 0 ] || missing+=("root (it creates namespaces and cgroups; run it with sudo or in a VM)")
  command -v apt-get >/dev/null || missing+=("Debian or Ubuntu (it installs packages with apt-get)")
  command -v micromamba >/dev/null || missing+=("micromamba on PATH (it installs Kubernetes from conda-forge)")
  command -v cargo >/dev/null || missing+=("cargo on PATH (Rust 1.95 or newer)")
  [ ${#missing[@]} = 0 ] || fail "the local cluster needs:$(printf '\n  - %s' "${missing[@]}")"
}

install_debian_packages() {
  local program missing=()
  for program in "${!DEBIAN_PACKAGES[@]}"; do
    command -v "$program" >/dev/null || missing+=("${DEBIAN_PACKAGES[$program]}")
  done
  # The package `busybox` has the same program, but one that cannot run alone in an image.
  dpkg-query --status busybox-static 2>/dev/null | grep -q 'ok installed' || missing+=(busybox-static)
  # Tests compare the interpreter with Groovy, and parse what Jenkins is given.
  # Debian's groovy runs only on the default Java.
  command -v groovy >/dev/null && [ -e /usr/lib/jvm/default-java ] || missing+=(groovy default-jre-headless)
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

install_conda_packages() {
  say "Installing Kubernetes and Helm in $TOOLS"
  micromamba create --yes --quiet --prefix "$TOOLS" --override-channels --channel conda-forge "${CONDA_PACKAGES[@]}"
}

# For the test of Git over SSH. Debian's package would start a server.
OPENSSH=$CACHE/openssh-10.5p1
install_openssh() {
  micromamba create --yes --quiet --prefix "$OPENSSH" --override-channels --channel conda-forge openssh=10.5p1
}

# For the tests of the alerts and the dashboard. It is only unpacked, as installing it would start a server.
PROMETHEUS=$CACHE/prometheus
unpack_prometheus() {
  mkdir -p "$PROMETHEUS" && cd "$PROMETHEUS"
  apt-get update -qq
  apt-get download -qq -o APT::Sandbox::User=root prometheus
  dpkg-deb --extract prometheus_*.deb .
}

check_prerequisites
install_debian_packages
cached "$TOOLS" install_conda_packages
cached "$OPENSSH" install_openssh
cached "$PROMETHEUS" unpack_prometheus
mkdir -p "$LOCAL/bin"
ln -sf "$TOOLS/bin/kubectl" "$TOOLS/bin/helm" "$OPENSSH/bin/sshd" "$PROMETHEUS/usr/bin/promtool" "$LOCAL/bin/"
