#!/bin/sh
# Prints this container's user. If Buildah has one of BAILEY_IMAGES, or is to pull BAILEY_PULL, it then
# makes a container of that image, with the lines of BAILEY_VOLUMES as its volumes, and prints its name.
echo "$(id -u 2>/dev/null):$(id -g 2>/dev/null)"
command -v buildah >/dev/null || exit 0
while IFS= read -r volume; do
  [ -n "$volume" ] || continue
  [ -e "${volume%%:*}" ] || mkdir -p "${volume%%:*}"
  set -- "$@" --volume "$volume"
done <<END
${BAILEY_VOLUMES-}
END
for image in ${BAILEY_IMAGES-}; do
  buildah from --quiet --pull-never "$@" "$image" 2>/dev/null && exit
done
[ -z "${BAILEY_PULL-}" ] || buildah from --quiet ${BAILEY_ALWAYS_PULL:+--pull-always} "$@" "$BAILEY_PULL"
