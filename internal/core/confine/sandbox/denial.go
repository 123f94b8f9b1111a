package sandbox

import (
	"slices"
	"strings"
)

// denialSigns are, in lower case, what programs say when they miss something
// that the sandbox withholds.
var denialSigns = []string{
	// Files and privileges.
	"read-only file system", "permission denied", "operation not permitted",
	"no new privileges", "must be owned by uid 0", "is owned by uid 65534", "not found in the sandbox",
	// The user's sockets.
	"docker.sock", "docker daemon", "podman.sock", "authentication agent", "failed to connect to bus",
	"dbus_session_bus_address", "cannot open display", "keychain", "keyring",
	// Credentials.
	"(publickey", "host key verification failed", "bad owner or permissions",
	"could not read username", "could not read password",
	"authentication failed for", "terminal prompts disabled", "failed to sign", "gh auth login",
	"code e401", "code e403", "eneedauth", "err_pnpm_fetch_401", "401 unauthorized", "403 forbidden", "unable to locate credentials",
}

// LooksDenied guesses from the end of a failed command's output whether the
// sandbox was the cause. It only decides which hint the user sees.
func LooksDenied(logTail string) bool {
	tail := strings.ToLower(logTail)
	if strings.Contains(tail, "tyba-sidecar: the network refused") {
		return false // A program words that as 403 or "denied" too, and it has a narrower cure than full access.
	}
	return slices.ContainsFunc(denialSigns, func(sign string) bool { return strings.Contains(tail, sign) })
}
