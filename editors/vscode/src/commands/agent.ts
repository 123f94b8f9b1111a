// Starting and stopping agents, and looking at what they are given.
import { showReport } from "../addresses";
import type { App } from "../app";
import { ref } from "../offers";
import type { Session, StartParams } from "../protocol";
import { busy } from "../ui/messages";
import { pick } from "../ui/questions";
import { columns } from "../ui/text";
import { agentField, attemptsField, checkField, optional, optionalCount, taskField } from "./fields";

export async function launch(app: App, session: Session, how: Partial<StartParams>): Promise<void> {
  const begin = () => app.sidecar.request("startAgent", { ...how, ...ref(session) });
  if (how.headless) return app.documents.showLog(await begin(), "agent");
  // What the agent does before its terminal has opened is there to be read, and needs no notification.
  await app.alerts.during([session], async () => app.terminals.attach(await begin()), "agent");
}

export async function start(app: App, session: Session, noWait = false): Promise<void> {
  const choices = await app.sidecar.request("listChoices", { repo: session.repo });
  const fields = { prompt: taskField, agent: agentField(choices) };
  await app.forms.ask({ title: "Start Agent", about: session.name, fields, submit: "Start" }, ({ prompt, agent }) =>
    launch(app, session, { agent, prompt: optional(prompt), noWait }),
  );
}

export async function headless(app: App, session: Session, noWait = false): Promise<void> {
  const choices = await app.sidecar.request("listChoices", { repo: session.repo });
  const fields = {
    prompt: { ...taskField, required: true },
    agent: agentField(choices),
    check: checkField,
    attempts: attemptsField,
  };
  await app.forms.ask({ title: "Run Headless", about: session.name, fields, submit: "Run" }, (answers) => {
    const { prompt, agent, check, attempts } = answers;
    const repairing = { check: optional(check), attempts: optionalCount(attempts) };
    return launch(app, session, { agent, prompt, ...repairing, headless: true, noWait });
  });
}

export async function repair(
  { sidecar, forms, documents }: App,
  session: Session,
  suggested?: string,
  update = false,
): Promise<void> {
  const choices = await sidecar.request("listChoices", { repo: session.repo });
  const fields = {
    check: { ...checkField, placeholder: "For example: npm test", value: suggested, required: true },
    agent: agentField(choices),
    attempts: attemptsField,
  };
  await forms.ask({ title: "Repair", about: session.name, fields, submit: "Repair" }, ({ check, agent, attempts }) =>
    sidecar.request("repair", { ...ref(session), agent, check, update, attempts: optionalCount(attempts) }),
  );
  await documents.showLog(session, "agent");
}

export async function stop({ sidecar, terminals }: App, session: Session): Promise<void> {
  terminals.close(session.id);
  await busy(`Stopping ${session.name}`, sidecar.request("stopSession", ref(session)));
}

export async function restart(app: App, session: Session): Promise<void> {
  app.terminals.close(session.id);
  await launch(app, session, { resume: true, restart: true });
}

export async function explainEnv({ sidecar }: App, session: Session): Promise<void> {
  const { agents } = await sidecar.request("listChoices", { repo: session.repo });
  const items = agents.map((agent) => ({ label: agent, value: agent }));
  const agent = await pick(`Environment of ${session.name}`, "Choose an agent", items);
  const { variables, notices } = await sidecar.request("explainEnv", { ...ref(session), agent });
  const rows = columns(
    variables.map(({ name, origin, withheld }) => [name, withheld ? `${origin}, withheld: ${withheld}` : origin]),
  );
  await showReport(`${session.name} environment`, [
    `The variables of ${agent}, and where each comes from:`,
    ...rows,
    "",
    ...notices,
  ]);
}
