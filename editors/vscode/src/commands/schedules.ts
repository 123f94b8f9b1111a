import type { App } from "../app";
import type { Schedule } from "../protocol";
import { busy, confirm, input, tell } from "../ui";
import { when } from "../views/looks";
import { nothing } from "./kinds";
import { askTask, pickAgent, pickBase, required } from "./questions";

export async function add(app: App, repo: string): Promise<void> {
  const title = "Add Schedule";
  const spec = {
    name: await required(title, "Name the schedule."),
    cron: await required(title, "When to run: five cron fields such as 0 3 * * 1-5, or @hourly, @daily or @weekly.", "@daily"),
    timeZone: await input(title, "A time zone such as Europe/Lisbon. Leave it empty for this machine's."),
    base: await pickBase(await app.sidecar.request("listChoices", { repo }), title),
    agent: await pickAgent(app, repo, title),
    ...(await askTask(title)),
  };
  const { name, next } = await app.sidecar.request("addSchedule", { repo, ...spec });
  tell(
    "Information",
    `Added ${name}${next ? `, first due ${when(next)}` : ""}. It runs while an editor is open, or always with the timer.`,
    {
      "Install Timer": () => installTimer(app),
    },
  );
  await app.repos.reload();
}

export async function run({ sidecar, repos }: App, { repo, name }: Schedule): Promise<void> {
  const { last } = await busy(`Starting ${name}`, sidecar.request("runSchedule", { repo, name }));
  if (last?.detail) tell("Warning", `${name} ${last.result}: ${last.detail}`);
  await repos.reload();
}

export async function showLog({ sidecar, documents }: App, { repo, name }: Schedule): Promise<void> {
  const schedules = await sidecar.request("listSchedules", { repo });
  const { last } = schedules.find((schedule) => schedule.name === name) ?? {};
  if (!last?.session) nothing(`${name} has no log: ${last?.detail ?? "it has not run yet"}.`);
  await documents.showLog({ repo, session: last.session }, true);
}

export async function remove({ sidecar, repos }: App, { repo, name, prompt }: Schedule): Promise<void> {
  await confirm(`Remove the schedule ${name}?`, prompt, "Remove");
  await sidecar.request("removeSchedule", { repo, name });
  await repos.reload();
}

export async function installTimer(app: App): Promise<void> {
  await app.sidecar.request("installTimer", {});
  tell("Information", "Your crontab now runs what is due.", { Uninstall: () => uninstallTimer(app) });
}

export async function uninstallTimer({ sidecar }: App): Promise<void> {
  await sidecar.request("uninstallTimer", {});
  tell("Information", "The timer is out of your crontab. Schedules run only while an editor is open.");
}
