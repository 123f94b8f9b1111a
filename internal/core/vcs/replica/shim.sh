# Leads git to the session's replica, where the sandbox cannot mount that in the
# place of the real git directory. The lines above set git, worktree, real and replica.

# Succeeds if git would find the session's worktree, given these arguments.
finds_worktree() {
	[ -z "${GIT_DIR-}" ] || return 1
	while [ $# -gt 0 ]; do
		case $1 in
		-C) [ -z "${2-}" ] || CDPATH='' cd -P -- "$2" 2>/dev/null || return 1; shift ;;
		-c | --namespace | --config-env | --attr-source) shift ;;
		--git-dir* | --work-tree* | --bare) return 1 ;;
		-*) ;;
		*) break ;;
		esac
		[ $# -eq 0 ] || shift
	done
	cd -P . || return 1
	case ${1-} in
	clone) return 1 ;;
	init)
		# It makes a new repository anywhere but at the top, or in a folder that it names.
		shift
		for argument; do case $argument in -*) ;; *) return 1 ;; esac; done
		[ "$PWD" = "$worktree" ] || return 1
		;;
	# Only the real directory knows where the checkout is.
	worktree) [ "${2-}" != list ] || [ ! -e "$real/HEAD" ] || return 1 ;;
	esac
	dir=$PWD
	while [ -n "$dir" ] && [ ! -e "$dir/.git" ]; do
		[ ! -f "$dir/HEAD" ] || [ ! -d "$dir/objects" ] || return 1 # a bare repository
		dir=${dir%/*}
	done
	[ "$dir" = "$worktree" ]
}

if (finds_worktree "$@"); then
	exec "$git" --git-dir="$replica" --work-tree="$worktree" "$@"
fi
exec "$git" "$@"
