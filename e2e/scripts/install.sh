#!/bin/bash
# Builds Bailey, loads its image into the local cluster, and installs or upgrades the chart.
# shellcheck source=e2e/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=e2e/scripts/images.sh
. "$SCRIPTS/images.sh"
cd "$ROOT"

PROFILE=${PROFILE:-dev}
BINARIES=$(realpath -m "${CARGO_TARGET_DIR:-target}/${PROFILE/#dev/debug}")

build() {
  local destination=$STATE/files/usr/local/bin
  cargo build --locked --profile "$PROFILE" --workspace --bins
  # The agent runs in any image. Flags given this way reach its last link step alone, and cargo
  # keeps the result beside the ordinary one.
  cargo rustc --locked --profile "$PROFILE" -p bailey-agent --bin bailey-agent -- -C target-feature=+crt-static
  install -D -t "$destination" "$BINARIES"/bailey-{operator,webhook,waker,controller,agent,trust} "$BINARIES/bailey"
  ln -sf "$BINARIES/bailey" "$LOCAL/bin/bailey"
  ln -sf "$BINARIES/bailey" "$LOCAL/bin/kubectl-bailey"
  ln -sf "$BINARIES/bailey-operator" "$LOCAL/bin/bailey-operator"
}

install_chart() {
  say "Installing the chart"
  helm upgrade --install bailey ./charts/bailey --namespace default --wait --timeout 5m --hide-notes \
    --values e2e/values.yaml --set-string "image.repository=${1%:*},image.tag=${1##*:}" \
    --set "image.architectures={$(dpkg --print-architecture)}" >/dev/null
}

build
image=$(load_bailey_image "$STATE/files")
echo "$image" >"$STATE/bailey-image"
# What the tests upgrade to.
node_images tag --force "$image" "$image-next" >/dev/null
load_jenkins_image "$BINARIES/jenkins-stand-in" >"$STATE/jenkins-image"
install_chart "$image"
kubectl apply --server-side --force-conflicts -f e2e/executors.yaml >/dev/null
say "Bailey is ready: export KUBECONFIG=$KUBECONFIG PATH=$LOCAL/bin:\$PATH"
