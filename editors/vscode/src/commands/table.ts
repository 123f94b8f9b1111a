// Every command, declared once. `npm run manifest` writes the commands and
// menus of package.json from this table, in this order.
import { ref } from "../repos";
import * as agent from "./agent";
import * as create from "./create";
import * as finish from "./finish";
import { anywhere, type Command, onRepo, onSchedule, onSession } from "./kinds";
import * as schedules from "./schedules";
import * as settings from "./settings";
import * as setup from "./setup";
import * as upkeep from "./upkeep";

export { commandId } from "./invoke";

export const commands = {
  newSession: onRepo("New Session…", create.newSession, { view: "sessions", group: "new", icon: "add" }),
  fromBranch: onRepo("New Session on a Branch…", create.fromBranch, { view: "sessions", group: "new" }),
  fromPullRequest: onRepo("New Session from a Pull Request…", create.fromPullRequest, { view: "sessions", group: "new" }),

  trust: onSession("Trust Pull Request…", "trust", setup.trust, { group: "consent", icon: "workspace-trusted" }),
  reviewSession: onSession("Review a Session's Scripts", "review", setup.reviewSession, { group: "consent" }),

  attach: onSession("Open Agent Terminal", "attach", (app, s) => app.terminals.attach(s), { group: "agent", icon: "terminal" }),
  start: onSession("Start Agent…", "start", agent.start, { group: "agent", icon: "play" }),
  resume: onSession("Resume Agent", "resume", (app, s) => agent.launch(app, s, { resume: true }), { group: "agent" }),
  headless: onSession("Run Agent Headless…", "start", agent.headless, { group: "agent" }),
  headlessNoWait: onSession("Run Agent Headless Without Setup…", "startNoWait", (app, s) => agent.headless(app, s, true), {
    group: "agent",
  }),
  repair: onSession("Repair Until a Check Passes…", "repair", agent.repair, { group: "agent" }),
  agentLog: onSession("Show Agent Log", "agentLog", (app, s) => app.documents.showLog(ref(s), true), { group: "agent" }),
  stop: onSession("Stop Session", "stop", agent.stop, { group: "agent", icon: "debug-stop" }),

  setupLog: onSession("Show Setup Log", "setupLog", (app, s) => app.documents.showLog(ref(s), false), { group: "setup" }),
  runSetup: onSession("Run Setup Again", "runSetup", setup.runSetup, { group: "setup" }),
  widenSandbox: onSession("Widen Sandbox for Setup…", "runSetup", setup.widenSandbox, { group: "setup" }),
  cancelSetup: onSession("Cancel Setup", "cancelSetup", (app, s) => app.sidecar.request("cancelSetup", ref(s)), {
    group: "setup",
  }),

  open: onSession("Open Worktree in New Window", "open", finish.openWorktree, { group: "worktree" }),
  shell: onSession("Open Shell in Sandbox", "open", (app, s) => app.terminals.shell(s), { group: "worktree" }),
  explainEnv: onSession("Explain Environment…", "open", agent.explainEnv, { group: "worktree" }),

  diff: onSession("Show Changes", "diff", finish.showChanges, { group: "finish", icon: "diff-multiple" }),
  merge: onSession("Merge Session", "merge", (app, s) => finish.merge(app, s, false), { group: "finish" }),
  squash: onSession("Squash and Merge Session", "merge", (app, s) => finish.merge(app, s, true), { group: "finish" }),
  remove: onSession("Remove Session", "remove", finish.remove, { group: "finish", icon: "trash" }),

  restore: onRepo("Restore Removed Session…", finish.restoreRemoved, { view: "sessions", group: "upkeep" }),
  prune: onRepo("Prune Merged Sessions…", finish.prune, { view: "sessions", group: "upkeep" }),
  warm: onRepo("Prepare a Spare Worktree", upkeep.warm, { view: "sessions", group: "upkeep" }),
  relink: onRepo("Relink Moved Repository", upkeep.relink, { view: "sessions", group: "upkeep" }),

  review: onRepo("Review Scripts", setup.review),
  revoke: onRepo("Revoke Approval…", setup.revoke, { view: "scripts", row: "file-approved" }),
  settings: onRepo("Repository Settings…", settings.editSettings, { view: "scripts", icon: "gear" }),
  setupCommand: onRepo("Set Setup Command…", (app, repo) => settings.editCommand(app, repo, "setupScript"), { view: "scripts" }),
  teardownCommand: onRepo("Set Teardown Command…", (app, repo) => settings.editCommand(app, repo, "teardownScript"), {
    view: "scripts",
  }),

  addSchedule: onRepo("Add Schedule…", schedules.add, { view: "schedules", icon: "add" }),
  runSchedule: onSchedule("Run Schedule Now", schedules.run, { icon: "play" }),
  scheduleLog: onSchedule("Show Log of Last Scheduled Run", schedules.showLog, { icon: "output" }),
  removeSchedule: onSchedule("Remove Schedule…", schedules.remove, { icon: "trash" }),
  installTimer: anywhere("Install Timer in Crontab", schedules.installTimer, { view: "schedules" }),
  uninstallTimer: anywhere("Uninstall Timer", schedules.uninstallTimer, { view: "schedules" }),

  goToSession: anywhere("Go to Session in Any Repository…", agent.goToSession, { view: "sessions", group: "machine" }),
  doctor: anywhere("Check This Machine", upkeep.doctor, { view: "sessions", group: "machine" }),
  refresh: anywhere("Refresh", (app) => app.repos.reload(), { view: "sessions", group: "machine", icon: "refresh" }),
  restart: anywhere("Restart Sidecar", (app) => app.sidecar.restart()),
} satisfies Record<string, Command>;

export type CommandName = keyof typeof commands;
