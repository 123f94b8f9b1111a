// What a session may reach, and what listens in it. Every server here is the test's own, on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { write } from "../harness/machine.mjs";
import { inRepo, machine, story } from "../harness/story.mjs";
import { eventually } from "../harness/window.mjs";

/** It is below the ports of sessions and those that the kernel hands out, and differs between runs on one machine. */
const appPort = 10_000 + (process.pid % 10_000);

const files = {
  ".tyba/run.sh": `exec python3 -u -m http.server --bind 127.0.0.1 ${appPort}\n`,
  "index.html": "the shop's page\n",
};

/** A prompt on which the agent fetches a page. */
const fetching = (host) =>
  `!python3 -c 'import urllib.request as u; print(u.urlopen("http://${host}").read())' 2>&1 | tail -1`;

story("the network", inRepo("network", files), async (window, step, repo) => {
  await step("a new host is asked about once, and the answer reaches the waiting request", async () => {
    await window.showViews();
    // The turn goes on until it is let go, so that the step holds also when the question lapses first.
    const prompt = `${fetching("new.test")}; until rm go; do sleep 0.1; done 2>&-`;
    const { path } = machine.tyba(repo, "new", "web", "--prompt", prompt);
    const question = await window.notification(/web.*new\.test/);
    const host = await window.detail("web", /^new\.test · /);
    assert.equal((await window.notifications()).length, 1);
    await window.screenshot("host");
    await question.getByRole("button", { name: /^(No|Deny)/ }).click();
    await eventually(() => !machine.session(repo, "web").network);
    await host.waitFor({ state: "detached" });
    write(join(path, "go"), "");
    await window.clickRow("Sessions", "web");
    await window.terminal("Error").waitFor();
    await window.clearNotifications();
  });

  await step("a port of this machine that was refused is allowed from the list", async () => {
    const server = createServer((_, response) => response.end("hello from outside")).listen(0, "127.0.0.1");
    await once(server.unref(), "listening");
    const host = `localhost:${server.address().port}`;
    const verdict = () =>
      machine.tyba(repo, "network", "list").find(({ port }) => port === server.address().port)?.verdict;
    await window.typeInTerminal("Error", fetching(host));
    await eventually(() => verdict() === "refused");
    await window.command("Show Hosts That Sessions Asked For");
    await window.choose("Choose a host", host);
    await window.choose("Choose an answer", /session/i);
    await eventually(() => verdict() !== "refused");
    await window.typeInTerminal("Error", fetching(host));
    await window.terminal("hello from outside").waitFor();
  });

  await step("the app runs once its script is approved, and its address opens", async () => {
    await window.onSession("Run App", "web");
    await window.review("Approve");
    await window.editorLine("Serving HTTP").waitFor();
    const { url } = await eventually(() => machine.session(repo, "web").servers?.[0]);
    const address = await window.detail("web", url);
    const opening = window.page.context().waitForEvent("page");
    await address.click();
    await window.screenshot("servers");
    await (await opening).getByText("the shop's page").waitFor();
  });

  await step("focus puts it on its own port number", async () => {
    await window.onSession("Put App on Its Own Port Numbers", "web");
    await window.notification(`web has localhost:${appPort}`);
    assert.equal(await (await fetch(`http://127.0.0.1:${appPort}`)).text(), "the shop's page\n");
    await window.onSession("Stop App", "web");
    await eventually(() => !machine.session(repo, "web").servers?.length);
  });

  await step("a grant is asked about, confirmed and shown", async () => {
    await window.command("Repository Settings…");
    await window.choose("Choose what to change", "Open network");
    await window.dialogButton("Grant open network", "Grant");
    await window.row("Scripts", "Open network", "granted").waitFor();
    assert.equal(machine.tyba(repo, "repo", "show").openNetwork, true);
  });
});
