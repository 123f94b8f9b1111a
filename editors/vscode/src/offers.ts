// Runs the command of an action. Each action of the protocol is a command of the
// same name, so views and messages can offer one without importing its handler.
import * as vscode from "vscode";
import type { Action, Offer, Session } from "./protocol";

/** What a command is invoked on. From the palette there is none, and the command asks. */
export interface Target {
  repo?: string;
  /** A session's id. A name could have passed to a later session by the time of the click. */
  session?: string;
  /** What else the command needs, such as a schedule's name or a script's path. */
  argument?: string;
  /** A session's row passes its next steps, of which a command takes the one that is its own. */
  offers?: Offer[];
}

/** Adds to a row the argument that its offer of this command has. Anything else is returned as it is. */
export function forCommand(name: string, given: unknown): unknown {
  const target = given as Target | undefined;
  const offer = target?.offers?.find(({ action }) => action === name);
  return offer ? { repo: target?.repo, session: offer.session ?? target?.session, argument: offer.argument } : given;
}

export function commandId(name: string): string {
  // The sidecar's own commands take the prefix "tyba.".
  return `tybaSidecar.${name}`;
}

export function invocation(action: Action, target: Target): vscode.Command {
  return { command: commandId(action), title: action, arguments: [target] };
}

export function invoke(action: Action, target: Target): Thenable<void> {
  return vscode.commands.executeCommand(commandId(action), target);
}

/** Names a session, both as the target of a command and as the params of a request. */
export function ref({ repo, id, name }: Session): { repo: string; session: string } {
  // A session whose record cannot be read has no id.
  return { repo, session: id || name };
}

/** Buttons of a message: each label with what it does, the main one first. */
export type Buttons = Record<string, () => unknown>;

export function offerButtons(offers: Offer[] | undefined, repo: string | undefined): Buttons {
  const buttons: Buttons = {};
  for (const { label, action, session, argument } of offers ?? []) {
    buttons[label] ??= () => invoke(action, { repo, session, argument });
  }
  return buttons;
}

const showingActions: Action[] = ["agentLog", "peek", "setupLog", "runLog", "checkLog", "diff"];

/** The action that choosing a session runs. It only ever shows something: a live agent, or else what matters most. */
export function showingAction({ actions, summary }: Session): Action | undefined {
  if (actions.includes("attach")) return "attach";
  const suggested = summary.next?.find(({ action }) => showingActions.includes(action));
  return suggested?.action ?? showingActions.find((action) => actions.includes(action));
}
