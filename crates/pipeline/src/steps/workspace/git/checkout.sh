#!/bin/sh
# Checks out a revision in the current directory. It prints a line each for its commit and any merge of that, the branch
# that was found and the local branch, and then what has changed.
# All that the Jenkinsfile says arrives in BAILEY_* variables, so none of it is ever read as shell.
set -euf
command -v git >/dev/null || exit 127
exec 3>&1 1>&2
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_TERMINAL_PROMPT=0
# One pull afterwards is quicker.
[ -z "${BAILEY_LFS-}" ] || export GIT_LFS_SKIP_SMUDGE=1
remote=$BAILEY_REMOTE
name=${BAILEY_BRANCH-}
own_ssh=${GIT_SSH_COMMAND:-ssh}
# The password goes to the repository's own server alone, not to one that it redirects to.
helper_key=${BAILEY_ORIGIN:+credential.$BAILEY_ORIGIN.helper}
minutes=
if [ -n "${BAILEY_RELAYED-}" ]; then
  no_proxy=127.0.0.1,${no_proxy:-${NO_PROXY-}}
  export no_proxy NO_PROXY="$no_proxy"
fi

BAILEY_PRIVATE=$(mktemp -d "${0%/*}/git-XXXXXX")
export BAILEY_PRIVATE
trap 'rm -rf "$BAILEY_PRIVATE"' EXIT
trap 'exit 143' TERM

# shellcheck disable=SC2016 # The shell that Git starts expands these.
prepare_ssh() {
  printf '%s\n' "${BAILEY_KNOWN_HOSTS-}" >"$BAILEY_PRIVATE/known_hosts"
  ssh="$own_ssh -o StrictHostKeyChecking=yes"
  ssh=$ssh' -o "GlobalKnownHostsFile=\"$BAILEY_PRIVATE/known_hosts\" /etc/ssh/ssh_known_hosts"'
  if [ -n "${BAILEY_KEY-}" ]; then
    (umask 077 && printf %s "$BAILEY_KEY" >"$BAILEY_PRIVATE/key")
    printf '%s\n' '#!/bin/sh' 'printf "%s\n" "${BAILEY_PASSWORD-}"' >"$BAILEY_PRIVATE/askpass"
    chmod 700 "$BAILEY_PRIVATE/askpass"
    export SSH_ASKPASS="$BAILEY_PRIVATE/askpass" SSH_ASKPASS_REQUIRE=force DISPLAY=:
    ssh=$ssh' -o IdentitiesOnly=yes -o PreferredAuthentications=publickey -i "$BAILEY_PRIVATE/key"'
    case $BAILEY_URL in
    *@*) ;;
    *) [ -z "${BAILEY_USER-}" ] || ssh=$ssh' -l "$BAILEY_USER"' ;;
    esac
  else
    ssh="$ssh -o BatchMode=yes"
  fi
  export GIT_SSH_COMMAND="$ssh" GIT_SSH_VARIANT=ssh
}

# shellcheck disable=SC2016 # As above.
git() {
  if [ -n "$helper_key" ]; then
    helper='!f() { printf "username=%s\npassword=%s\n" "${BAILEY_USER-}" "${BAILEY_PASSWORD-}"; }; f'
    set -- -c credential.helper= -c "$helper_key=$helper" "$@"
  fi
  # The workspace keeps the server's own address. Submodules and large files go the same way.
  for prefix in ${BAILEY_RELAYED-}; do
    set -- -c "url.${BAILEY_RELAY:?}.insteadOf=$prefix" "$@"
  done
  set -- git -c advice.detachedHead=false -c init.defaultBranch=master -c core.hooksPath=/dev/null "$@"
  [ -n "$minutes" ] || { command "$@"; return; }
  timeout "$((minutes * 60))" "$@" && return
  status=$?
  case $status in 124 | 143) echo "Git was stopped by the checkout's timeout of $minutes min" >&2 ;; esac
  return $status
}

fetch() (
  minutes=${BAILEY_FETCH_MINUTES-}
  git fetch --quiet --force --update-shallow --update-head-ok ${BAILEY_DEPTH:+"--depth=$BAILEY_DEPTH"} "$@"
)

commit_of() {
  git rev-parse --quiet --verify "$1^{commit}"
}

# Of the refs under $1 whose names in the format $2 fit the pattern, the one with the newest commit.
newest() {
  git for-each-ref --sort=-creatordate --format="%($2)" "$1" | sed '\|/HEAD$|d' | grep -Ex -e "$BAILEY_PATTERN" | sed -n 1p
}

# Sets `commit` and `branch` from what the branch specifier names.
resolve() {
  branch=$remote/$name
  commit=$(commit_of "refs/remotes/$branch") && return
  if [ -n "${BAILEY_PATTERN-}" ]; then
    branch=$(newest "refs/remotes/$remote" refname:lstrip=2)
    [ -n "$branch" ] && commit=$(commit_of "refs/remotes/$branch") && return
    branch=$(newest refs/tags refname)
    [ -n "$branch" ] && commit=$(commit_of "$branch")
    return
  fi
  [ -n "$name" ] && [ -z "${BAILEY_ONLY_BRANCH-}" ] || return
  branch=$name
  commit=$(commit_of "refs/tags/$name") && return
  # A refspec can fetch into a local branch.
  commit=$(commit_of "refs/heads/$name") && return
  case $name in
  FETCH_HEAD | refs/* | tags/*) commit=$(commit_of "$name") && return ;;
  *[!0-9a-f]*) ;;
  *) branch=detached && commit=$(commit_of "$name") && return ;;
  esac
  fetch --no-tags -- "$remote" "$name" && commit=$(commit_of FETCH_HEAD)
}

# The build's own commit. No server has a pull request's merge, so its new objects are in a pack.
fetch_own() {
  [ -z "${BAILEY_FORK_URL-}" ] || fetch --no-tags -- "$BAILEY_FORK_URL" "$BAILEY_FORK_REF" || return
  for wanted in ${BAILEY_MERGED:-$BAILEY_COMMIT}; do
    commit_of "$wanted" >/dev/null || fetch --no-tags -- "$remote" "$wanted" || return
  done
  [ -z "${BAILEY_MERGED-}" ] || git unpack-objects -q <"$BAILEY_MERGE_PACK" || return
  commit=$(commit_of "$BAILEY_COMMIT")
}

# Merges the commit into the target. With the time of the newer of the two, every pod gets the same merge.
merge_into() (
  git checkout --quiet --force --detach "$1" -- || exit
  time=$(git log --no-walk --format=%ct "$1" "$commit" -- | sort -n | tail -n 1)
  author=${BAILEY_NAME:-$(git config user.name || echo Bailey)}
  email=${BAILEY_EMAIL:-$(git config user.email || echo nobody@nowhere)}
  export GIT_AUTHOR_NAME="$author" GIT_AUTHOR_EMAIL="$email" GIT_AUTHOR_DATE="@$time +0000"
  export GIT_COMMITTER_NAME="$author" GIT_COMMITTER_EMAIL="$email" GIT_COMMITTER_DATE="@$time +0000"
  # shellcheck disable=SC2086 # It is a list of options that Bailey chose.
  git merge --no-edit $BAILEY_MERGE_OPTIONS "$commit" && return
  git diff --name-only --diff-filter=U -z >&3
  git checkout --quiet --force --detach "$commit" --
  exit 1
)

# As in Jenkins, the paths of an earlier sparse checkout do not outlast it.
choose_paths() {
  [ -n "${BAILEY_SPARSE-}" ] || [ -e .git/info/sparse-checkout ] || return 0
  git config core.sparseCheckout true
  mkdir -p .git/info
  printf '%s\n' "${BAILEY_SPARSE:-/*}" >.git/info/sparse-checkout
}

update_submodules() {
  if [ -n "${BAILEY_PARENT_CREDENTIALS-}" ]; then
    helper_key=${helper_key:+credential.helper}
  else
    helper_key='' BAILEY_KEY=''
    prepare_ssh
  fi
  minutes=${BAILEY_SUBMODULE_MINUTES-}
  # shellcheck disable=SC2086 # It is a list of options that Bailey chose.
  git submodule --quiet sync --recursive && git submodule --quiet update --force $BAILEY_SUBMODULES || return
  [ -z "${BAILEY_CLEAN-}" ] || git submodule --quiet foreach --recursive git clean --quiet -fdx
}

# The commits that earlier builds had of this branch: the latest, and the latest that succeeded.
earlier_commits() {
  printf '%s\n' "${BAILEY_EARLIER-}" | while read -r known commits; do
    [ "$known" != "$branch" ] || echo "$commits"
  done
}

# Prints a listing of the changes since a commit, and fails if they cannot be known.
# shellcheck disable=SC2086 # The options are a list that Bailey chose.
list_changes() (
  if [ -e .git/shallow ]; then
    # The workspace is to stay as shallow as was asked.
    mkdir "$BAILEY_PRIVATE/history" && cd "$BAILEY_PRIVATE/history" && git init --quiet || exit
    case $BAILEY_URL in /* | *:*) url=$BAILEY_URL ;; *) url=$OLDPWD/$BAILEY_URL ;; esac
    git remote add origin "$url" || exit
    BAILEY_DEPTH=2000 fetch --no-tags --filter=blob:none origin "$commit" "$1" 2>/dev/null || exit
    if [ -e .git/shallow ] && git rev-list "$1...$commit" | grep -qxFf .git/shallow; then exit 1; fi
  fi
  git -c log.showSignature=false log $BAILEY_LOG_OPTIONS "$1..$commit" -- 2>/dev/null &&
    printf '\0\0paths\0' &&
    git diff-tree -r --name-only -z "$1" "$commit" -- &&
    git -c log.showSignature=false log --format= --root "$commit..$1" --name-only --no-renames -z --
)

prepare_ssh
[ -e .git ] || git init --quiet
git config -- "remote.$remote.url" "$BAILEY_URL"
git config --unset-all -- "remote.$remote.fetch" || true
for refspec in ${BAILEY_BRANCHES_REFSPEC-} ${BAILEY_REFSPECS-}; do
  git config --add -- "remote.$remote.fetch" "$refspec"
done
echo "Fetching upstream changes from $BAILEY_URL"
# The Jenkinsfile's own refspecs come last and by themselves, so that FETCH_HEAD is theirs.
for refspecs in "${BAILEY_BRANCHES_REFSPEC-}" "${BAILEY_REFSPECS-}"; do
  # shellcheck disable=SC2086 # It is a list.
  [ -z "$refspecs" ] || fetch "$BAILEY_TAGS" --prune -- "$remote" $refspecs || exit 3
done

if [ -n "${BAILEY_COMMIT-}" ]; then
  branch=$remote/$name
  fetch_own || exit 4
elif [ -n "${BAILEY_AGAIN-}" ]; then
  # A restart or a replay takes the commit that the earlier build had.
  wanted=${BAILEY_AGAIN%% *}
  branch=${BAILEY_AGAIN#* }
  commit_of "$wanted" >/dev/null || fetch --no-tags -- "$remote" "$wanted" || exit 4
  commit=$wanted
else
  resolve || exit 4
fi

choose_paths
merged=
if [ -n "${BAILEY_MERGE_TARGET-}" ] && [ "$branch" != "$remote/$BAILEY_MERGE_TARGET" ]; then
  echo "Merging Revision $commit ($branch) to $remote/$BAILEY_MERGE_TARGET"
  target=$(commit_of "refs/remotes/$remote/$BAILEY_MERGE_TARGET") || exit 6
  merge_into "$target" || exit 7
  merged=$(commit_of HEAD)
fi

echo "Checking out Revision ${merged:-$commit} ($branch)"
case ${BAILEY_LOCAL_BRANCH-} in
'') local_branch= ;;
'**') local_branch=${branch#"$remote/"} ;;
*) local_branch=$BAILEY_LOCAL_BRANCH ;;
esac
minutes=${BAILEY_CHECKOUT_MINUTES-}
if [ -n "$local_branch" ]; then
  git checkout --quiet --force -B "$local_branch" "${merged:-$commit}" --
else
  git checkout --quiet --force --detach "${merged:-$commit}" --
fi
[ -z "${BAILEY_CLEAN-}" ] || git clean --quiet "$BAILEY_CLEAN"
[ -z "${BAILEY_LFS-}" ] || git lfs pull "$remote"
minutes=
git --no-pager log -1 --format='Commit message: "%s"'
printf '%s\n' "$commit${merged:+ $merged}" "$branch" "$local_branch" >&3

# Jenkins's workspace would still have these after a force push, for `git diff $GIT_PREVIOUS_COMMIT`.
earlier=$(earlier_commits)
for wanted in $earlier; do
  [ -e .git/shallow ] || commit_of "$wanted" >/dev/null || fetch --no-tags -- "$remote" "$wanted" 2>/dev/null || true
done
previous=${earlier%% *}
if [ -n "${BAILEY_LOG_OPTIONS-}" ] && [ "${previous:-$commit}" != "$commit" ]; then
  if list_changes "$previous" >"$BAILEY_PRIVATE/changes"; then
    head -c "$BAILEY_MAX_LISTING_BYTES" "$BAILEY_PRIVATE/changes" >&3
  else
    printf unknown >&3
  fi
fi

[ -z "${BAILEY_SUBMODULES-}" ] || update_submodules || exit 5
