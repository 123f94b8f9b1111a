// A stand-in for GitHub with one pull request. The real gh reaches it on a socket in the
// scratch HOME, and git reaches its repository through a command in place of ssh.
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { which, write } from "./machine.mjs";

const host = "github.test";

/** Makes it the origin of a repository. Its one check passes on a commit for which `passes` holds. */
export async function serveForge(machine, repo, passes) {
  const forge = { remote: `${repo}.git`, proposal: undefined };
  const socket = join(machine.home, "forge.sock");
  machine.git(machine.home, "clone", "--bare", repo, forge.remote);
  write(join(machine.home, "bin/forge-ssh"), `#!/bin/sh\nexec \${2%% *} '${forge.remote}'\n`, 0o755);
  // A login shell may reset PATH.
  symlinkSync(which("gh"), join(machine.home, "bin/gh"));
  write(join(machine.home, ".config/gh/config.yml"), `version: 1\nhttp_unix_socket: ${socket}\n`);
  write(join(machine.home, ".config/gh/hosts.yml"), `${host}:\n  user: test\n  oauth_token: made-up\n`);
  machine.git(repo, "config", "core.sshCommand", join(machine.home, "bin/forge-ssh"));
  machine.git(repo, "config", "ssh.variant", "simple");
  machine.git(repo, "remote", "add", "origin", `git@${host}:shop/shop.git`);
  machine.git(repo, "fetch", "origin");

  const pullRequest = () => {
    const ref = forge.proposal.head.split(":")[1];
    const head = { ref, sha: machine.git(forge.remote, "rev-parse", ref) };
    return { number: 7, state: "open", html_url: `https://${host}/shop/shop/pull/7`, head, base: { ref: "main" } };
  };
  const answer = async (request) => {
    const { pathname } = new URL(request.url, "http://forge");
    if (pathname.endsWith("/pulls") && request.method === "POST") {
      forge.proposal = await json(request);
      return pullRequest();
    }
    if (pathname.endsWith("/pulls/7")) return pullRequest();
    if (pathname.endsWith("/status")) {
      const state = passes(pathname.split("/").at(-2)) ? "success" : "failure";
      return { statuses: [{ context: "unit tests", state, description: "done.txt is missing" }] };
    }
    if (pathname.endsWith("/graphql")) {
      const reviewThreads = { pageInfo: { hasNextPage: false, endCursor: null }, nodes: [] };
      return { data: { repository: { pullRequest: { reviewThreads } } } };
    }
    return /\/(pulls|reviews)$/.test(pathname) ? [] : {};
  };
  const server = createServer(async (request, response) => {
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(await answer(request)));
  });
  await once(server.listen(socket).unref(), "listening");
  return forge;
}
