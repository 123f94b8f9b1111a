package agent

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// refreshed names the members that a refresh changes, in the logins of claude,
// of codex and gemini, and of opencode. No other value ever leaves a session.
var refreshed = []string{
	"accessToken", "refreshToken", "expiresAt",
	"access_token", "refresh_token", "id_token", "last_refresh", "expiry_date",
	"access", "refresh", "expires",
}

// identity names the members that differ when tokens are another account's or
// another client's.
var identity = []string{"account_id", "accountId", "clientId", "serverUrl", "enterpriseUrl"}

// takeRefresh moves into user each set of tokens that the session renewed and
// the user has not, and reports whether there was one.
func takeRefresh(user, shared, own object) (taken bool) {
	for name := range user {
		if child := user.child(name); child != nil {
			taken = takeRefresh(child, shared.child(name), own.child(name)) || taken
		}
	}
	if !agree(user, shared, refreshed) || agree(shared, own, refreshed) || !sameAccount(user, own) {
		return taken
	}
	renewed := object{}
	for _, name := range refreshed {
		if old := user[name]; old != nil {
			if !succeeds(old, own[name]) {
				return taken
			}
			renewed[name] = own[name]
		}
	}
	if agree(user, renewed, refreshed) {
		return taken
	}
	maps.Copy(user, renewed)
	return true
}

func agree(a, b object, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !reflect.DeepEqual(a[name], b[name]) })
}

// sameAccount looks into "tokens" because codex dates them one level up.
func sameAccount(a, b object) bool {
	return agree(a, b, identity) && agree(a.child("tokens"), b.child("tokens"), identity)
}

// succeeds reports whether next can stand for old: a token for a token, or a
// time for an earlier one.
func succeeds(old, next any) bool {
	switch old := old.(type) {
	case string:
		token, _ := next.(string)
		return next == old || isToken(token)
	case json.Number:
		number, _ := next.(json.Number)
		before, _ := old.Float64()
		after, err := number.Float64()
		return err == nil && after >= before
	}
	return false
}

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// isToken admits the alphabet of a bearer token (RFC 6750) and of a timestamp,
// so no space, quote or substitution.
func isToken(s string) bool {
	const alphabet = alphanumerics + "-._~+/=:"
	const longest = 16 << 10
	return s != "" && len(s) <= longest && strings.Trim(s, alphabet) == ""
}

// withOwnLogins is the user's login, and those that were first made in the session.
func withOwnLogins(user, shared, own object) object {
	merged := object{}
	for name, value := range own {
		if _, wasShared := shared[name]; !wasShared {
			merged[name] = value
		}
	}
	for name, value := range user {
		// A member without tokens of its own is a list of logins, such as for MCP servers.
		if list := user.child(name); list != nil && agree(list, nil, refreshed) {
			value = map[string]any(withOwnLogins(list, shared.child(name), own.child(name)))
		}
		merged[name] = value
	}
	return merged
}
