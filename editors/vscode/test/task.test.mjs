// The life of one task, from the review of its script to its removal.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { write } from "./harness/machine.mjs";
import { story, useMachine } from "./harness/story.mjs";
import { eventually } from "./harness/window.mjs";

const machine = useMachine();

// It waits for a file, so that the test decides how long setup runs.
const script = `#!/bin/sh
set -eu

# Each worktree starts from the checkout's settings.
cp "$REPO_DIR/.env" .env

echo "installing packages"
until [ -e "$REPO_DIR/.git/go" ]; do sleep 0.1; done
echo "ready on port $TYBA_PORT"
`;

let repo;

function open() {
  repo = machine.repo("shop", { ".tyba/setup.sh": script, "cart.js": "export const total = 1;\n", "old.txt": "obsolete\n" });
  write(join(repo, ".env"), "GREETING=hello-from-dotenv\n");
  return machine.open(repo);
}

story("a task", open, async (window, step) => {
  const { page } = window;
  const scriptState = () => machine.tyba(repo, "review").files[0].state;

  await step("an unapproved script is listed, and can be left unapproved", async () => {
    await window.showViews();
    await window.screenshot("welcome");
    await window.row("Scripts", "setup.sh", "needs approval").click();
    await window.editorLine("installing packages").waitFor();
    await window.reviewButton("Go On Without It").click();
    await window.editorLine("installing packages").waitFor({ state: "detached" });
    assert.equal(scriptState(), "new");
  });

  await step("a new session shows the script, and runs it once approved", async () => {
    await window.command("Tyba: New Session…");
    await window.answer("Name the task", "fix-login");
    await window.choose("Choose a base");
    await window.choose("Choose an agent");
    await window.editorLine("installing packages").waitFor();
    await window.review.getByText(machine.tyba(repo, "review").files[0].sha256).waitFor();
    await window.reviewButton("Approve").click();
    await window.row("Scripts", "setup.sh", "approved").waitFor();
    await window.row("Sessions", "fix-login", "setting up").waitFor();
    await window.terminal("installing packages").waitFor();
  });

  await step("the setup log is live", async () => {
    await window.onSession("Show Setup Log", "fix-login");
    await window.editorLine("installing packages").waitFor();
    assert.equal(await window.editorLine("ready on port").count(), 0);
    await window.screenshot("setup");
    write(join(repo, ".git/go"), "");
    await window.editorLine("ready on port").waitFor();
  });

  await step("the agent starts after setup, with the .env, and hears what is typed", async () => {
    await window.terminal("GREETING is hello-from-dotenv").waitFor();
    await window.typeInTerminal("fix the login");
    await window.terminal("heard: fix the login").waitFor();
    await window.statusBar.getByText("1 session, 1 running").waitFor();
  });

  await step("editing the script ends consent", async () => {
    await window.tidy();
    write(join(repo, ".tyba/setup.sh"), `${script}npm run migrate\n`);
    await window.row("Scripts", "setup.sh", "changed since approval").click();
    await window.review.locator(".added", { hasText: "npm run migrate" }).waitFor();
    await window.screenshot("review");
  });

  await step("a change while the script is on screen withdraws the choice", async () => {
    const old = await window.reviewButton("Approve").getAttribute("href");
    write(join(repo, ".tyba/setup.sh"), `${script}echo '<a href="command:x">second\u202e edit</a>'\n`);
    await window.review.getByText("changed while it was on screen").waitFor();
    await window.editorLine("second").waitFor();
    await window.review.locator(".added", { hasText: '<a href="command:x">second' }).waitFor();
    assert.doesNotMatch(await window.editorLine("second").innerText(), /\u202e/);
    assert.notEqual(await window.reviewButton("Approve").getAttribute("href"), old);
    assert.equal(scriptState(), "changed");
    await window.screenshot("replaced");
    await window.reviewButton("Approve").click();
    await window.row("Scripts", "setup.sh", /approved$/).waitFor();
  });

  await step("the terminal comes back after a reload", async () => {
    await Promise.all([page.waitForEvent("load"), window.command("Developer: Reload Window")]);
    await window.terminal("heard: fix the login").waitFor();
    await window.typeInTerminal("still there?");
    await window.terminal("heard: still there?").waitFor();
  });

  await step("an agent that rings asks for attention", async () => {
    await window.typeInTerminal("!until [ -e ring ]; do sleep 0.1; done; rm ring; printf '\\a'");
    await window.terminal("rm ring").waitFor();
    await window.command("Terminal: Kill All Terminals");
    await page.locator(".xterm-rows").waitFor({ state: "hidden" });
    write(join(machine.session(repo, "fix-login").path, "ring"), "");
    await window.row("Sessions", "fix-login", "needs attention").waitFor();
    await window.screenshot("attention");
    await window.notificationButton("fix-login needs your attention", "Open Terminal");
    await window.terminal("heard: still there?").waitFor();
    await window.tidy();
    await window.typeInTerminal(
      "!echo 'export const total = 2;' > cart.js; git rm -q old.txt; git commit -qam Fix; echo committed-$?",
    );
    await window.terminal("committed-0").waitFor();
    await window.row("Sessions", "fix-login", /demo (working|idle)/).waitFor();
  });

  await step("the changes open in the diff editor", async () => {
    write(join(machine.session(repo, "fix-login").path, "notes.md"), "not committed\n");
    await window.row("Sessions", "fix-login", "↑1").waitFor();
    await window.command("View: Toggle Panel Visibility");
    await window.rowButton("Sessions", "fix-login", "Show Changes");
    for (const text of ["total = 1", "total = 2", "not committed", "obsolete"]) await window.editorLine(text).waitFor();
    await window.screenshot("diff");
    await window.tidy();
  });

  await step("a stopped agent can be resumed", async () => {
    await window.rowButton("Sessions", "fix-login", "Stop Session");
    await window.row("Sessions", "fix-login", "demo stopped").waitFor();
    await window.onSession("Resume Agent", "fix-login");
    await window.terminal("resumed").waitFor();
  });

  await step("removal names uncommitted work, and can be undone", async () => {
    const { path } = machine.session(repo, "fix-login");
    await window.rowButton("Sessions", "fix-login", "Remove Session");
    await window.dialog("notes.md").waitFor();
    await window.screenshot("remove");
    await window.dialogButton("notes.md", "Remove Anyway");
    await window.row("Sessions", "fix-login").waitFor({ state: "detached" });
    await eventually(() => !existsSync(path));
    await window.notificationButton("Removed fix-login", "Restore");
    await window.notification("Restored fix-login");
    await window.row("Sessions", "fix-login").waitFor();
    assert.equal(readFileSync(join(path, "notes.md"), "utf8"), "not committed\n");
  });

  await step("merging refuses uncommitted work, then brings the rest in", async () => {
    await window.onSession("Merge Session", "fix-login");
    await window.notification(/uncommitted.*notes\.md/);
    rmSync(join(machine.session(repo, "fix-login").path, "notes.md"));
    await window.onSession("Merge Session", "fix-login");
    await window.notificationButton("Merged fix-login into main", "Remove Session");
    assert.equal(readFileSync(join(repo, "cart.js"), "utf8"), "export const total = 2;\n");
    await window.view("Sessions").getByText("A session is one task").waitFor();
  });

  await step("an approval can be revoked", async () => {
    await window.command("Tyba: Revoke Approval…");
    await window.choose("Choose what to revoke", "Every approval");
    await window.row("Scripts", "setup.sh", "needs approval").waitFor();
    assert.equal(scriptState(), "new");
  });
});
