// Notifications for the changes of a session that the user would not want to miss.
import type { App } from "../app";
import { invoke } from "../commands/invoke";
import type { CommandName } from "../commands/table";
import type { Session } from "../protocol";
import type { Transition } from "../repos";
import { type Buttons, cancel, sentences, tell } from "../ui";
import { agentLook, colors, words } from "./looks";

export function alert({ terminals }: App, { before, after }: Transition): void {
  if (after.removed) return;
  const { name, setup, agent } = after;
  const notices = after.notices.filter((notice) => !before?.notices.includes(notice));
  const failed = setup.state !== before?.setup.state && ["failed", "timed-out"].includes(setup.state);
  if (failed) {
    const widen = setup.denied && buttons(after, { "Widen Sandbox…": "widenSandbox" });
    tell("Error", `Setup ${words(setup.state)} in ${name}: ${setup.tail ?? "it printed nothing."}`, {
      ...buttons(after, { "Show Log": "setupLog", "Run Again": "runSetup" }),
      ...widen,
    });
  }
  if (agent.activity === "attention" && before?.agent.activity !== "attention" && !terminals.inFront(after)) {
    tell("Warning", `${name} needs your attention.`, buttons(after, { "Open Terminal": "attach" }));
  }
  if (agent.state === "exited" && before?.agent.state !== "exited" && agent.kind !== "interactive" && agent.kind !== "resumed") {
    const { text, color } = agentLook(agent);
    tell(
      color === colors.bad ? "Error" : "Information",
      `${name}: ${text}.`,
      buttons(after, { "Show Log": "agentLog", "Show Changes": "diff" }),
    );
  }
  if (notices.length > 0 && !failed) {
    // VS Code cuts a message to one line unless it has a button.
    const next =
      setup.state === "needs-approval" && !after.untrusted ? buttons(after, { Review: "reviewSession" }) : { Dismiss: cancel };
    tell("Information", `${name}: ${sentences(...notices)}`, next);
  }
}

function buttons(session: Session, commands: Record<string, CommandName>): Buttons {
  return Object.fromEntries(
    Object.entries(commands).map(([label, name]) => [label, () => invoke(name, { repo: session.repo, session })]),
  );
}
