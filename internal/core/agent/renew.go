package agent

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// A provider retires a refresh token once it is used, so after a session has
// refreshed a login, the user's own is dead unless it gets the new tokens. But
// the agent can write anything into its copy. So its refresh token is only ever
// presented to the provider, from outside. The user's login takes the provider's
// answer, if that is for the same account, and never a byte that a sandbox wrote.

// A renewal describes one login whose refresh token the provider replaces.
type renewal struct {
	table        string // the member of the login file that holds the tokens
	refreshToken string // their member with the refresh token
	endpoint     func(Request) string
	client       string // the agent's public OAuth client
	// sameAccount compares the provider's answer with the user's tokens.
	sameAccount func(r Request, tokens object, answer tokenAnswer) bool
	// store puts the answer into a login.
	store func(login, tokens object, answer tokenAnswer)
}

// tokenAnswer is the answer of a token endpoint (RFC 6749, section 5.1).
type tokenAnswer struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	IDToken      string `json:"id_token"`
	ExpiresIn    int64  `json:"expires_in"`
	Account      struct {
		UUID string `json:"uuid"`
	} `json:"account"`
}

func (a tokenAnswer) expiresAt() json.Number {
	return json.Number(strconv.FormatInt(time.Now().UnixMilli()+a.ExpiresIn*1000, 10))
}

// Tests replace these.
var (
	claudeEndpoint = "https://platform.claude.com/v1/oauth/token"
	openAIEndpoint = "https://auth.openai.com/oauth/token"
)

const openAIClient = "app_EMoamEEZ73f0CkXaXp7hrann"

var claudeRenewal = renewal{
	table: "claudeAiOauth", refreshToken: "refreshToken", client: "9d1c250a-e61b-44d9-88ed-5944d1962f5e",
	endpoint: func(Request) string { return claudeEndpoint },
	sameAccount: func(r Request, _ object, answer tokenAnswer) bool {
		account := readSettings(os.OpenFile, claudeStateFile(r)).child("oauthAccount")["accountUuid"]
		return account != nil && account == answer.Account.UUID
	},
	store: func(_, tokens object, answer tokenAnswer) {
		tokens["accessToken"], tokens["expiresAt"] = answer.AccessToken, answer.expiresAt()
	},
}

var codexRenewal = renewal{
	table: "tokens", refreshToken: "refresh_token", client: openAIClient,
	endpoint: func(r Request) string { return cmp.Or(r.Login["CODEX_REFRESH_TOKEN_URL_OVERRIDE"], openAIEndpoint) },
	sameAccount: func(_ Request, tokens object, answer tokenAnswer) bool {
		return sameChatGPTAccount(tokens["access_token"], answer)
	},
	store: func(login, tokens object, answer tokenAnswer) {
		tokens["access_token"], login["last_refresh"] = answer.AccessToken, time.Now().UTC().Format(time.RFC3339)
		if answer.IDToken != "" {
			tokens["id_token"] = answer.IDToken
		}
	},
}

var opencodeRenewal = renewal{
	table: "openai", refreshToken: "refresh", client: openAIClient,
	endpoint: func(Request) string { return openAIEndpoint },
	sameAccount: func(_ Request, tokens object, answer tokenAnswer) bool {
		return sameChatGPTAccount(tokens["access"], answer)
	},
	store: func(_, tokens object, answer tokenAnswer) {
		tokens["access"], tokens["expires"] = answer.AccessToken, answer.expiresAt()
	},
}

func sameChatGPTAccount(accessToken any, answer tokenAnswer) bool {
	token, _ := accessToken.(string)
	account := chatGPTAccount(token)
	return account != "" && account == chatGPTAccount(answer.AccessToken)
}

// chatGPTAccount reads whose a token is. It needs no check of the signature,
// since one token is the user's own and the other is straight from the provider.
func chatGPTAccount(token string) string {
	var claims struct {
		Subject string `json:"sub"`
		Auth    struct {
			Account string `json:"chatgpt_account_id"`
		} `json:"https://api.openai.com/auth"`
	}
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	content, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || json.Unmarshal(content, &claims) != nil || claims.Auth.Account == "" {
		return ""
	}
	return claims.Subject + " " + claims.Auth.Account
}

// pending returns the refresh token that the session has and the user lacks, if
// the user's is still the one that both last shared.
func (n renewal) pending(user, shared, own object) string {
	token := func(login object) string {
		text, _ := login.child(n.table)[n.refreshToken].(string)
		return text
	}
	if token(user) == "" || token(user) != token(shared) || token(own) == token(user) {
		return ""
	}
	return token(own)
}

func (n renewal) apply(login object, answer tokenAnswer) {
	tokens := login.child(n.table)
	tokens[n.refreshToken] = answer.RefreshToken
	n.store(login, tokens, answer)
}

var errRefused = errors.New("the provider refused the session's tokens")

// redeem presents a refresh token to the provider. It runs curl, since linking
// an HTTP client would slow every start of this program for a call made once a day.
func (n renewal) redeem(r Request, token string) (answer tokenAnswer, err error) {
	request := object{"grant_type": "refresh_token", "refresh_token": token, "client_id": n.client}
	curl := exec.Command("curl", "--disable", "--silent", "--max-time", "15", "--write-out", "\n%{http_code}",
		"--header", "Content-Type: application/json", "--data-binary", "@-", "--url", n.endpoint(r))
	curl.Stdin, curl.Env = bytes.NewReader(request.encode()), os.Environ()
	for _, name := range proxies {
		if value, set := r.Login[name]; set {
			curl.Env = append(curl.Env, name+"="+value)
		}
	}
	output, err := curl.Output()
	if err != nil {
		return answer, fmt.Errorf("curl could not confirm the session's new tokens with the provider: %w", err)
	}
	end := bytes.LastIndexByte(output, '\n') + 1
	switch status := string(output[end:]); {
	case status == "400" || status == "401":
		return answer, errRefused
	case status != "200" || json.Unmarshal(output[:end], &answer) != nil || answer.AccessToken == "":
		return answer, fmt.Errorf("the provider did not confirm the session's new tokens (HTTP status %s)", status)
	}
	answer.RefreshToken = cmp.Or(answer.RefreshToken, token) // The provider has just vouched for it.
	return answer, nil
}
