// Launching agents, and looking at what they are given.
import type { App } from "../app";
import type { Launch, Session } from "../protocol";
import { ref } from "../repos";
import { busy, columns } from "../ui";
import { invoke, primaryCommand } from "./invoke";
import { pickSession } from "./kinds";
import { askAttempts, askTask, pickAgent, required } from "./questions";

export async function launch({ sidecar, terminals, documents }: App, session: Session, how: Launch): Promise<void> {
  const started = await sidecar.request("startAgent", { ...ref(session), ...how });
  if (how.headless) await documents.showLog(ref(started), true);
  else terminals.attach(started);
}

export async function start(app: App, session: Session): Promise<void> {
  await launch(app, session, { agent: await pickAgent(app, session.repo, `Start an Agent in ${session.name}`) });
}

export async function headless(app: App, session: Session, noWait = false): Promise<void> {
  const title = `Run Headless in ${session.name}`;
  const task = { agent: await pickAgent(app, session.repo, title), ...(await askTask(title)) };
  await launch(app, session, { ...task, attempts: task.check ? await askAttempts(title) : undefined, headless: true, noWait });
}

export async function repair(app: App, session: Session): Promise<void> {
  const title = `Repair ${session.name}`;
  const agent = await pickAgent(app, session.repo, title);
  const check = await required(title, "The command that must pass, such as: npm test");
  await app.sidecar.request("repair", { ...ref(session), agent, check, attempts: await askAttempts(title) });
  await app.documents.showLog(ref(session), true);
}

export async function stop({ sidecar, terminals }: App, session: Session): Promise<void> {
  terminals.close(session);
  await busy(`Stopping ${session.name}`, sidecar.request("stopSession", ref(session)));
}

export async function explainEnv(app: App, session: Session): Promise<void> {
  const agent = await pickAgent(app, session.repo, `Environment of ${session.name}`);
  const { variables, notices } = await app.sidecar.request("explainEnv", { ...ref(session), agent });
  const rows = columns(
    variables.map(({ name, origin, withheld }) => [name, withheld ? `${origin}, withheld: ${withheld}` : origin]),
  );
  await app.documents.showReport(`${session.name} environment`, [
    `The variables of ${agent}, and where each comes from:`,
    ...rows,
    "",
    ...notices,
  ]);
}

export async function goToSession({ sidecar }: App): Promise<void> {
  const session = await pickSession("Go to Session", await sidecar.request("listSessions", { all: true }));
  await invoke(primaryCommand(session) ?? "open", { repo: session.repo, session });
}
