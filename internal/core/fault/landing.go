package fault

import "tyba-sidecar/internal/core/api"

// The codes of work that cannot land. They are part of the protocol.
const (
	CheckFailed Code = "check-failed"
	HookRefused Code = "hook-refused" // a hook of git's refused the commit, its message or the push
	InProgress  Code = "in-progress"  // git has a rebase, a merge or the like under way
	NeedsLogin  Code = "needs-login"  // gh or glab has no login that the forge accepts
	// NothingToMerge says that the target has all of the session's commits already.
	NothingToMerge Code = "nothing-to-merge"
	RateLimited    Code = "rate-limited"
)

// Refusal presents an error as part of a result.
func Refusal(err error) *api.Refusal {
	e := From(err)
	return &api.Refusal{Code: string(e.Code), Message: e.Message, Hint: e.Hint, Next: e.Next, Files: e.Files}
}
