package fault

// Code names a failure that a front end can answer with a question.
type Code string

// The codes are part of the protocol.
const (
	Failed            Code = "failed"
	Invalid           Code = "invalid" // the request itself is wrong
	NotRepository     Code = "not-a-repository"
	NotFound          Code = "not-found"
	Changed           Code = "changed" // the file no longer has the reviewed hash
	NeedsApproval     Code = "needs-approval"
	NeedsTrust        Code = "needs-trust"
	ConfirmFullAccess Code = "confirm-full-access"
	Busy              Code = "busy"
	Uncommitted       Code = "uncommitted"
	Conflict          Code = "conflict"
	TeardownFailed    Code = "teardown-failed"
	NoSandbox         Code = "no-sandbox"
)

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
