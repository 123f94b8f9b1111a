//go:build twins

package twins

import (
	"os/exec"
	"testing"

	_ "github.com/joho/godotenv"

	"tyba-sidecar/internal/testenv"
)

// godotenv is the command of that loader.
const godotenv = "github.com/joho/godotenv/cmd/godotenv"

const dotenv = `APP=shop
DB=dev
HOST=db # or localhost
URL="http://x" # api
NAME="${APP}-api"
LINES="a\nb"
COLOUR="x # y"
`

// loads expects the same of a loader in a session as in a plain worktree.
func (u *user) loads(command string, parts ...string) {
	u.T.Helper()
	u.Write(".env", dotenv)
	u.Commit()
	setup := `cp "` + u.Repo + `/.env" .`
	u.setUp("twin", setup)
	got := u.inside("twin", command)
	testenv.Equal(u.T, "in the session", got, u.plain(setup, command))
	testenv.Contains(u.T, got, parts...)
}

const printAll = `console.log(JSON.stringify(["DB", "HOST", "URL", "NAME", "LINES", "COLOUR"].map(name => process.env[name])))`

func TestNodesLoader(t *testing.T) {
	u := newUser(t, "node")
	u.Write(".env.test", "DB=test\n")
	u.Write("app.js", printAll)
	u.loads("node --env-file .env --env-file .env.test app.js", `"test","db","http://x"`)
}

func TestNextsLoader(t *testing.T) {
	u := newUser(t, "node")
	u.Sh(`cp -r "$1" next-env`, installed(t, "@next/env"))
	u.Write(".env.local", "DB=local\n")
	u.Write("app.js", `require("./next-env").loadEnvConfig(".");`+printAll)
	u.loads("node app.js", `"local","db","http://x","shop-api"`)
}

func TestGodotenv(t *testing.T) {
	u := newUser(t)
	if out, err := exec.Command("go", "build", "-o", u.Home+"/.local/bin/", godotenv).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	u.Write(".env.test", "DB=test\n")
	u.loads("godotenv -f .env.test,.env printenv DB HOST URL NAME LINES COLOUR", "test\ndb\nhttp://x\nshop-api\na\nb")
}

func TestPHPUnit(t *testing.T) {
	u := newUser(t, "phpunit")
	u.Write("phpunit.xml", `<phpunit><php><env name="DB" value="test"/></php></phpunit>`)
	u.Write("DatabaseTest.php", `<?php class DatabaseTest extends PHPUnit\Framework\TestCase {
		function testDatabase() { $this->assertSame("test", getenv("DB")); } }`)
	u.loads("phpunit DatabaseTest.php | tail -1", "OK (1 test")
}
