// Failures of setup, work without a terminal, and the upkeep of a repository.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { write } from "./harness/machine.mjs";
import { story, useMachine } from "./harness/story.mjs";
import { eventually, Window } from "./harness/window.mjs";

const machine = useMachine();
let repo;

function opening(name, files) {
  return () => {
    repo = machine.repo(name, files);
    return machine.open(repo);
  };
}

const denied = `echo "see [the docs](command:workbench.action.quit)"\ntouch "$REPO_DIR/outside"\n`;

story("setup that needs more than the sandbox", opening("denied", { ".tyba/setup.sh": denied }), async (window, step) => {
  await step("a failure shows its tail as text", async () => {
    machine.approve(repo);
    await window.showViews();
    await window.command("Tyba: New Session…");
    await window.answer("Name the task", "docker");
    await window.choose("Choose a base");
    await window.choice(/Read \.tyba\/setup\.sh.*approved/).waitFor();
    await window.screenshot("agents");
    await window.choose("Choose an agent", "No agent");
    await window.row("Sessions", "docker", "setup failed").waitFor();
    const failure = await window.notification(/Setup failed in docker.*the docs.*Read-only/);
    assert.equal(await failure.locator(".notification-list-item-message a").count(), 0);
    await window.screenshot("failure");
    await window.notificationButton("Setup failed", "Show Log");
    await window.editorLine("Read-only").waitFor();
  });

  await step("credentials are offered, and are not enough", async () => {
    await window.tidy();
    await window.onSession("Widen Sandbox for Setup…", "docker");
    await window.choose("What does setup need?", "Grant credentials");
    await window.dialogButton("Grant credentials in denied?", "Grant");
    await window.notification("Setup failed");
    assert.equal(machine.tyba(repo, "repo", "show").credentials, true);
  });

  await step("full access lets it through", async () => {
    await window.notificationButton("Setup failed", "Widen Sandbox…");
    await window.choose("What does setup need?", "for full access");
    await window.reviewButton("Approve with Full Access").click();
    await window.row("Sessions", "docker", "ready").waitFor();
    assert.ok(existsSync(join(repo, "outside")));
  });

  await step("after an agent has run, full access asks again", async () => {
    machine.tyba(repo, "start", "docker", "--headless", "--prompt", "hello");
    await window.row("Sessions", "docker", "demo finished").waitFor();
    rmSync(join(repo, "outside"));
    await window.onSession("Run Setup Again", "docker");
    await window.dialogButton("Run outside the sandbox?", "Run with Full Access");
    await eventually(() => existsSync(join(repo, "outside")));
  });
});

story("the user's own commands", opening("own"), async (window, step) => {
  await step("Enter accepts every default, and setup can be cancelled", async () => {
    await window.showViews();
    await window.command("Tyba: Set Setup Command…");
    await window.answer("Runs in each new worktree", "echo own setup; sleep 600");
    await eventually(() => machine.tyba(repo, "repo", "show").setupScript);
    await window.command("Tyba: New Session…");
    await window.answer("Name the task");
    await window.choose("Choose a base");
    await window.choose("Choose an agent");
    await window.terminal("own setup").waitFor();
    await window.view("Sessions").getByText("setting up").waitFor();
    await window.onSession("Cancel Setup");
    await eventually(() => machine.tyba(repo, "list")[0].setup.state === "cancelled");
  });

  await step("a failed teardown stops the removal until it is forced", async () => {
    await window.command("Tyba: Repository Settings…");
    await window.choice("Teardown command").waitFor();
    await window.screenshot("settings");
    await window.choose("Choose what to change", "Teardown command");
    await window.answer("before it is removed", "echo cannot drop; false");
    await eventually(() => machine.tyba(repo, "repo", "show").teardownScript);
    await window.onSession("Remove Session");
    await window.dialogButton(/teardown/i, "Show Log");
    await window.editorLine("cannot drop").waitFor();
    await window.onSession("Remove Session");
    await window.dialogButton(/teardown/i, "Remove Anyway");
    await window.view("Sessions").getByText("A session is one task").waitFor();
  });

  await step("a removed session is restored from a list", async () => {
    await window.onSession("Restore Removed Session…");
    await (await window.notification("Restored")).getByRole("button", { name: "Run Setup" }).waitFor();
    assert.equal(machine.tyba(repo, "list").length, 1);
  });
});

story("work without a terminal", opening("alone"), async (window, step) => {
  await step("a headless run has a log and a notification", async () => {
    const { path } = machine.tyba(repo, "new", "batch", "--no-agent");
    await window.showViews();
    await window.onSession("Run Agent Headless…", "batch");
    await window.choose("Choose an agent");
    await window.answer("What should the agent do?", "write the docs");
    await window.answer("must pass afterwards");
    await window.editorLine("working alone").waitFor();
    await window.notification("batch: demo finished");
    assert.match(readFileSync(join(path, "prompt.txt"), "utf8"), /write the docs/);
    await window.tidy();
  });

  await step("repair runs the agent on a failing check", async () => {
    const { path } = machine.tyba(repo, "new", "broken", "--no-agent");
    await window.row("Sessions", "broken").waitFor();
    await window.onSession("Repair Until a Check Passes…", "broken");
    await window.choose("Choose an agent");
    await window.answer("must pass", "ls done.txt");
    await window.answer("How many attempts", "1");
    await window.notification("broken: demo finished");
    assert.match(readFileSync(join(path, "prompt.txt"), "utf8"), /done\.txt/);
    await window.tidy();
  });

  await step("a headless run can go without a setup that failed", async () => {
    machine.tyba(repo, "repo", "update", "--setup-script", "false");
    machine.tyba(repo, "new", "bare", "--no-agent");
    await window.notification("Setup failed");
    machine.tyba(repo, "repo", "update", "--setup-script", "");
    await window.onSession("Run Agent Headless Without Setup…", "bare");
    await window.choose("Choose an agent");
    await window.answer("What should the agent do?", "mend the setup");
    await window.answer("must pass afterwards", "false");
    await window.answer("How many attempts", "1");
    await window.editorLine("attempt 1 of 1").waitFor();
    await window.tidy();
  });

  await step("a schedule is added, run and removed", async () => {
    await window.command("Tyba: Add Schedule…");
    await window.answer("Name the schedule", "nightly");
    await window.answer("When to run", "@yearly");
    await window.answer("A time zone");
    await window.choose("Choose a base");
    await window.choose("Choose an agent");
    await window.answer("What should the agent do?", "update the dependencies");
    await window.answer("must pass afterwards");
    await window.rowButton("Schedules", "nightly", "Run Schedule Now");
    await window.row("Schedules", "nightly", "succeeded").waitFor();
    await window.rowButton("Schedules", "nightly", "Show Log");
    await window.editorLine("working alone").waitFor();
    await window.screenshot("schedule");
    await window.rowButton("Schedules", "nightly", "Remove Schedule");
    await window.dialogButton("Remove the schedule nightly?", "Remove");
    await window.row("Schedules", "nightly").waitFor({ state: "detached" });
    assert.deepEqual(machine.tyba(repo, "schedule", "list"), []);
    await window.tidy();
  });

  await step("the timer goes into the crontab and out again", async () => {
    const crontab = () => readFileSync(join(machine.home, "crontab"), "utf8");
    await window.command("Tyba: Install Timer in Crontab");
    await window.notification("Your crontab now runs");
    assert.match(crontab(), /run-due/);
    await window.notificationButton("Your crontab now runs", "Uninstall");
    await window.notification("The timer is out");
    assert.doesNotMatch(crontab(), /run-due/);
    await window.tidy();
  });

  await step("the environment is explained without its values, and a shell has it", async () => {
    write(join(machine.session(repo, "batch").path, ".env"), "GREETING=a-secret-value\nBASH_ENV=./x\n");
    await window.onSession("Explain Environment…", "batch");
    await window.choose("Choose an agent");
    await window.editorLine(/BASH_ENV.*withheld/).waitFor();
    await window.editorLine(/GREETING\s+\.env/).waitFor();
    assert.equal(await window.editorLine("a-secret-value").count(), 0);
    await window.screenshot("env");
    await window.onSession("Open Shell in Sandbox", "batch");
    await window.terminal(/[$#]/).waitFor();
    await window.typeInTerminal('echo "$TYBA_SESSION has $GREETING"');
    await window.terminal("batch has a-secret-value").waitFor();
  });
});

story("sessions from elsewhere", opening("here"), async (window, step) => {
  await step("a base can be typed", async () => {
    machine.git(repo, "tag", "v1");
    machine.commit(repo, { "later.txt": "later\n" });
    await window.showViews();
    await window.command("Tyba: New Session…");
    await window.answer("Name the task", "old");
    await window.picker.getByPlaceholder("Choose a base").fill("v1");
    await window.choose("Choose a base", "as typed");
    await window.choose("Choose an agent", "No agent");
    await window.row("Sessions", "old", "ready").waitFor();
    assert.equal(machine.session(repo, "old").base, machine.git(repo, "rev-parse", "v1"));
  });

  await step("a failed agent's last words stay, and the next gets a new terminal", async () => {
    await window.rowButton("Sessions", "old", "Start Agent");
    await window.choose("Choose an agent");
    await window.terminal("demo agent in old").waitFor();
    await window.typeInTerminal("!echo not logged $(echo in); exit 3");
    await window.terminal(/not logged in.*Exited with 3/).waitFor();
    await window.row("Sessions", "old", "demo exited with 3").waitFor();
    await window.onSession("Resume Agent", "old");
    await window.terminal("resumed").waitFor();
  });

  await step("a session of another repository is within reach", async () => {
    machine.tyba(machine.repo("there"), "new", "distant");
    await window.onSession("Go to Session in Any Repository…", "distant");
    await window.terminal("demo agent in distant").waitFor();
  });

  await step("a worktree opens in a window that knows its repository", async () => {
    const [page] = await Promise.all([
      window.page.context().waitForEvent("page"),
      window.onSession("Open Worktree in New Window", "old"),
    ]);
    await new Window(page).statusBar.getByText("1 session").waitFor();
    assert.ok(decodeURIComponent(page.url()).endsWith(machine.session(repo, "old").path));
  });
});

story("pull requests and upkeep", opening("upkeep", { ".tyba/setup.sh": "touch .env\n" }), async (window, step) => {
  await step("a pull request is set up only once trusted", async () => {
    machine.approve(repo);
    const remote = join(machine.home, "remote");
    machine.git(machine.home, "clone", repo, remote);
    machine.commit(remote, { "gift.txt": "from a stranger\n" });
    machine.git(remote, "update-ref", "refs/pull/7/head", "HEAD");
    machine.git(repo, "remote", "add", "origin", remote);

    await window.showViews();
    await window.command("Tyba: New Session from a Pull Request…");
    await window.answer("number of the pull request", "7");
    await window.dialogButton("Trust the code", "Show Changes");
    await window.editorLine("from a stranger").waitFor();
    const [{ name, path }] = machine.tyba(repo, "list");
    await window.row("Sessions", name, "not trusted").waitFor();
    assert.ok(!existsSync(join(path, ".env")));
    await window.rowButton("Sessions", name, "Trust Pull Request");
    await window.dialogButton("Trust the code", "Trust");
    await window.row("Sessions", name, "ready").waitFor();
    assert.ok(existsSync(join(path, ".env")));
    await window.tidy();
  });

  await step("a session works on an existing branch", async () => {
    machine.git(repo, "branch", "topic");
    await window.command("Tyba: New Session on a Branch…");
    await window.choose("the branch to work on", "topic");
    await window.choose("Choose an agent", "No agent");
    await window.row("Sessions", "topic", "ready").waitFor();
    assert.equal(machine.session(repo, "topic").branch, "topic");
  });

  await step("a squashed session is pruned after a dry run", async () => {
    const { path } = machine.tyba(repo, "new", "small", "--no-agent");
    await window.row("Sessions", "small", "ready").waitFor();
    machine.commit(path, { "a.txt": "a\n" });
    machine.commit(path, { "b.txt": "b\n" });
    await window.onSession("Squash and Merge Session", "small");
    await window.notification("Merged small into main");
    assert.equal(machine.git(repo, "rev-list", "--count", "main"), "2");
    await window.command("Tyba: Prune Merged Sessions…");
    await window.editorLine(/small.*merged/).waitFor();
    await window.editorLine(/topic.*not.committed/).waitFor();
    await window.screenshot("prune");
    assert.ok(existsSync(path));
    await window.notificationButton("1 session can be pruned", "Prune");
    await window.row("Sessions", "small").waitFor({ state: "detached" });
  });

  await step("warm, relink and doctor report", async () => {
    await window.command("Tyba: Prepare a Spare Worktree");
    await window.notification("1 spare worktree ready");
    await window.command("Tyba: Relink Moved Repository");
    await window.notification("Relinked");
    await window.command("Tyba: Check This Machine");
    await window.editorLine(/✓.sandbox/).waitFor();
  });
});
