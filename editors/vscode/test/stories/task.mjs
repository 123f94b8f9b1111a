// The life of one task, from the review of its script to its removal.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { write } from "../harness/machine.mjs";
import { machine, story } from "../harness/story.mjs";
import { eventually } from "../harness/window.mjs";

// It waits for a file, so that the test decides how long setup runs.
const script = `#!/bin/sh
set -eu

# Each worktree starts from the checkout's settings.
cp "$REPO_DIR/.env" .env

echo "installing packages"
until [ -e "$REPO_DIR/go" ]; do sleep 0.1; done
echo "ready on port $TYBA_PORT"
`;

let repo;

function open() {
  repo = machine.repo("shop", {
    ".tyba/setup.sh": script,
    "cart.js": "export const total = 1;\n",
    "old.txt": "obsolete\n",
  });
  write(join(repo, ".env"), "GREETING=hello-from-dotenv\n");
  return machine.open(repo);
}

story("a task", open, async (window, step) => {
  const { page } = window;
  const reviewPage = () => window.webview(".tyba/setup.sh");
  const addedLine = (hasText) => window.webviewWith((frame) => frame.locator(".added", { hasText }));
  const scriptState = () => machine.tyba(repo, "review").files[0].state;

  await step("an unapproved script is listed, and can be left unapproved", async () => {
    await window.showViews();
    await window.screenshot("welcome");
    assert.equal(await page.locator(".activitybar").getByRole("tab", { name: "waiting" }).count(), 0);
    await window.clickRow("Scripts", "setup.sh", "needs approval");
    await window.editorLine("installing packages").waitFor();
    await window.review("Go On Without It");
    await window.editorLine("installing packages").waitFor({ state: "detached" });
    assert.equal(scriptState(), "new");
  });

  await step("a new session shows the script, and runs it once approved", async () => {
    await window.command("New Session…");
    await window.form("New Session", { name: "fix-login" });
    await window.editorLine("installing packages").waitFor();
    await window.webviewText(machine.tyba(repo, "review").files[0].sha256);
    await window.review("Approve");
    await window.row("Scripts", "setup.sh", "approved").waitFor();
    await window.row("Sessions", "fix-login", "setting up").waitFor();
    await window.terminal("installing packages").waitFor();
    await window.typeInTerminal("installing packages", "typed early");
  });

  await step("the setup log is live", async () => {
    await window.onSession("Show Setup Log", "fix-login");
    await window.editorLine("installing packages").waitFor();
    assert.equal(await window.editorLine("ready on port").count(), 0);
    await window.screenshot("setup");
    write(join(repo, "go"), "");
    await window.editorLine("ready on port").waitFor();
  });

  await step("the agent starts after setup, with the .env, and gets what was typed meanwhile", async () => {
    await window.clickRow("Sessions", "fix-login");
    await window.terminal("GREETING is hello-from-dotenv").waitFor();
    await window.terminal("typed early").waitFor();
  });

  await step("editing the script ends consent", async () => {
    write(join(repo, ".tyba/setup.sh"), `${script}npm run migrate\n`);
    await window.clickRow("Scripts", "setup.sh", "changed since approval");
    await addedLine("npm run migrate");
    await window.screenshot("review");
  });

  await step("a change while the script is on screen withdraws the choice", async () => {
    const approval = async () =>
      (await reviewPage()).getByRole("button", { name: "Approve", exact: true }).getAttribute("href");
    const old = await approval();
    write(join(repo, ".tyba/setup.sh"), `${script}echo '<a href="command:x">second\u202e edit</a>'\n`);
    await window.webviewText("changed while it was on screen");
    await window.editorLine("second").waitFor();
    await addedLine('<a href="command:x">second');
    assert.doesNotMatch(await window.editorLine("second").innerText(), /\u202e/);
    await eventually(async () => (await approval().catch(() => old)) !== old);
    assert.equal(scriptState(), "changed");
  });

  await step("the script is edited beside its review, and a save leaves the focus where it is", async () => {
    await (await reviewPage()).getByText("Edit this file").click();
    await page.locator('.editor-instance .monaco-editor.focused[data-uri^="vscode-remote"]').waitFor();
    await page.keyboard.press("Control+End");
    await page.keyboard.type("# first");
    await page.keyboard.press("Control+S");
    await window.webviewText("+# first");
    await page.keyboard.type(" and last");
    await page.keyboard.press("Control+S");
    await window.webviewText("+# first and last");
    await window.screenshot("edit");
    await window.review("Approve");
    await window.row("Scripts", "setup.sh", /approved$/).waitFor();
    await window.tidy();
  });

  await step("a stopped agent can be resumed", async () => {
    await window.onSession("Stop Session", "fix-login");
    await window.row("Sessions", "fix-login", "stopped").waitFor();
    await window.rowButton("Sessions", "fix-login", "Resume Agent");
    await window.terminal("resumed").waitFor();
  });

  await step("removal asks about a live agent, names uncommitted work, and can be undone", async () => {
    const { path } = machine.session(repo, "fix-login");
    write(join(path, "notes.md"), "not committed\n");
    await window.rowButton("Sessions", "fix-login", "Remove Session");
    await window.dialogButton("Stop and remove fix-login?", "Stop and Remove");
    await window.dialog("notes.md").waitFor();
    await window.screenshot("remove");
    await window.dialogButton("notes.md", "Remove Anyway");
    await window.row("Sessions", "fix-login").waitFor({ state: "detached" });
    await window.tab("fix-login (demo)").waitFor({ state: "detached" });
    await eventually(() => !existsSync(path));
    await window.notificationButton("Removed fix-login", "Restore");
    await window.notification("Restored fix-login");
    await window.row("Sessions", "fix-login").waitFor();
    assert.equal(readFileSync(join(path, "notes.md"), "utf8"), "not committed\n");
  });

  await step("a terminal of the user's has tyba-sidecar on its PATH", async () => {
    await window.command("Terminal: Create New Terminal");
    await window.typeInTerminal(/[$#]/, "tyba-sidecar list");
    await window.terminal("fix-login").waitFor();
  });

  await step("an approval can be revoked", async () => {
    await window.command("Revoke Approval…");
    await window.choose("Choose what to revoke", "Every approval");
    await window.row("Scripts", "setup.sh", "needs approval").waitFor();
    assert.equal(scriptState(), "new");
  });
});
