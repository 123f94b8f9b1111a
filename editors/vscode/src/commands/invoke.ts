// How views and notifications name a command of the table.
import * as vscode from "vscode";
import type { ReviewFile, Schedule, Session } from "../protocol";
import type { CommandName } from "./table";

/** What a command was invoked on. From the palette there is none, and it asks. */
export interface Target {
  repo: string;
  session?: Session;
  schedule?: Schedule;
  file?: ReviewFile;
}

export function commandId(name: string): string {
  // The sidecar's own commands take the prefix "tyba.".
  return `tybaSidecar.${name}`;
}

export function invocation(name: CommandName, target: Target): vscode.Command {
  return { command: commandId(name), title: name, arguments: [target] };
}

export function invoke(name: CommandName, target: Target): Thenable<unknown> {
  return vscode.commands.executeCommand(commandId(name), target);
}

/** What choosing a session does. It only ever shows something. */
export function primaryCommand({ actions }: Session): CommandName | undefined {
  return (["attach", "agentLog", "setupLog"] as const).find((action) => actions.includes(action));
}
