#!/bin/sh
# `find`, in the executor's container, prints the identity and the real path of BAILEY_SOURCE.
# `link`, in the image's, makes BAILEY_TARGET lead there. A failure prints its reason.
set -eu

identity() { stat -Lc %d:%i "$1" 2>/dev/null; }

refuse() {
  echo "$1"
  exit 1
}

# A folder on a volume is never moved aside, since that would outlast the container.
link() {
  parent=$(dirname "$2")
  mkdir -p "$parent" && [ "$(stat -Lc %d "$parent")" = "$(stat -Lc %d /)" ] &&
    { [ ! -e "$2" ] || mv "$2" "$2.hidden"; } && ln -s "$1" "$2"
} 2>/dev/null

case $BAILEY_ACTION:$BAILEY_SOURCE in
find:*/docker.sock) ;;
link:*/docker.sock)
  [ -n "${DOCKER_HOST-}" ] || refuse 'A pod has no Docker socket. Use an Executor that builds images.'
  ;;
find:*)
  path=$BAILEY_SOURCE
  case $path in
  "$BAILEY_ROOT"/*) [ -e "$path" ] || mkdir -p "$path" ;;
  *)
    # As with Docker, a source that does not exist is a new folder.
    if [ ! -e "$path" ] || rmdir "$path" 2>/dev/null; then
      path=$BAILEY_STORE$path
      [ -e "$path" ] || echo "The executor has nothing in $BAILEY_SOURCE, so that volume starts empty." >&2
      mkdir -p "$path"
      link "$path" "$BAILEY_SOURCE" || true
    fi
    ;;
  esac
  echo "$(identity "$path") $(readlink -f "$path")"
  ;;
link:*)
  wanted=${BAILEY_FOUND%% *} path=${BAILEY_FOUND#* }
  [ "$(identity "$path")" = "$wanted" ] ||
    refuse "Only the executor's own container has it. Use a folder under $BAILEY_ROOT, a cache, or a pod template."
  [ "$(identity "$BAILEY_TARGET")" = "$wanted" ] || link "$path" "$BAILEY_TARGET" ||
    # Docker's new folder would be root's, and of no more use to this user than none.
    { [ "${path#"$BAILEY_STORE"/}" != "$path" ] && [ -z "$(ls -A "$path")" ]; } ||
    refuse "Its user may not replace $BAILEY_TARGET. Add -u root, or use the path $path."
  ;;
esac
