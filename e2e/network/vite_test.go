//go:build linux && browser

package network

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// visit opens each session's page, edits that session's file, and waits for the page to follow without a reload.
const visit = `
const [modules, ...pairs] = process.argv.slice(1);
(async () => {
	const browser = await require(modules + "/playwright-core").chromium.launch({
		executablePath: child_process.execSync("command -v chromium").toString().trim(),
		args: ["--disable-gpu", "--disable-quic"],
	});
	const tabs = [];
	for (let i = 0; i < pairs.length; i += 2) {
		const page = await browser.newPage();
		page.setDefaultTimeout(60000);
		const connected = page.waitForEvent("console", message => message.text().includes("[vite] connected"));
		await page.goto(pairs[i]);
		await connected;
		await page.evaluate(() => { window.kept = true });
		tabs.push({page, file: pairs[i + 1] + "/words.js", words: "edit " + i / 2});
	}
	for (const {file, words} of tabs) fs.writeFileSync(file, "export default " + JSON.stringify(words));
	for (const {page, words} of tabs) {
		await page.waitForFunction(words => document.body.textContent == words, words);
		console.log(words, await page.evaluate(() => window.kept ? "hot" : "reloaded"));
	}
	await browser.close();
})()`

func TestFiveViteSessionsOnOnePortReloadHot(t *testing.T) {
	u := newcomer(t)
	modules := filepath.Join(filepath.Dir(filepath.Dir(testenv.Binary)), "node_modules")
	if _, err := os.Stat(modules); err != nil {
		t.Fatal("run `npm ci` in e2e/network")
	}
	u.settings(fmt.Sprintf("[sandbox]\nread = [%q]\n", modules))
	u.Write("index.html", `<body></body><script type="module" src="/main.js"></script>`)
	u.Write("words.js", `export default "first"`)
	u.Write("main.js", `import words from "./words.js"
		document.body.textContent = words
		import.meta.hot.accept("./words.js", next => { document.body.textContent = next.default })`)
	u.Write(".tyba/run.sh", "exec node "+modules+"/vite/bin/vite.js --strictPort\n")
	u.Commit()
	u.Approve()
	arguments := []string{visit, modules}
	for i := range 5 {
		name := fmt.Sprint("app", i)
		u.tyba("new", name, "--no-agent")
		u.tyba("run", name)
		testenv.Eventually(t, name+" is ready", func() bool { return strings.Contains(u.tyba("logs", name, "--run"), "ready in") })
		arguments = append(arguments, u.urlOf(name, 5173), u.session(name).Path)
	}
	u.expect(u.Sh(`node -e "$@"`, arguments...), "edit 0 hot", "edit 1 hot", "edit 2 hot", "edit 3 hot", "edit 4 hot")

	// On an open network, the second app finds the port taken.
	u.tyba("repo", "update", "--open-network")
	u.background("app0", serve("5173", "first")).await(t, "listening")
	u.check("app1", serve("5173", "second"), false, []string{"EADDRINUSE"})
}
