// Integrated terminals on the sidecar's own commands. Their bytes never pass
// through the extension, and VS Code keeps them across a reload.
//
// An agent's terminal is an editor tab. It gets the height that an agent needs,
// and only there does VS Code tell an extension whether a terminal is on screen.
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import type { BinaryLink } from "./binary-link";
import type { Session } from "./protocol";
import { plain } from "./ui/text";

/** An agent's terminal. Its title is all that VS Code tells of it after a reload. */
interface Known {
  title: string;
  /** Its agent has ended, and it shows the last screen. */
  ended?: boolean;
}

const storageKey = "terminals";

/** Waits for the terminals' processes, but not for ever: one that cannot start never reports. */
async function started(terminals: vscode.Terminal[]): Promise<void> {
  await Promise.race([Promise.all(terminals.map(({ processId }) => processId)), setTimeout(5000)]);
}

export class Terminals {
  /** By session id. */
  private readonly known: Map<string, Known>;
  /** VS Code goes on listing a terminal for a moment after it is disposed of. */
  private readonly closing = new WeakSet<vscode.Terminal>();

  constructor(
    private readonly storage: vscode.Memento,
    private readonly link: BinaryLink,
  ) {
    this.known = new Map(storage.get<[string, Known][]>(storageKey));
  }

  /** Shows the terminal of a live agent. */
  async attach(session: Session): Promise<void> {
    // Just after a reload, a terminal has no title until VS Code has found its process again.
    const restoring = vscode.window.terminals.filter(({ name }) => name === "");
    await started(restoring);
    if (this.known.get(session.id)?.ended) this.close(session.id);
    const terminal = this.find(session.id) ?? this.createForAgent(session);
    // A new terminal opens by itself, and cannot take the focus until it has started.
    await started([terminal]);
    terminal.show();
  }

  /** Opens a shell in the panel, below the agent. */
  shell({ repo, id, name }: Session): void {
    const args = ["-C", repo, "shell", "--hold", id];
    vscode.window.createTerminal(this.options(`${name} shell`, "terminal", repo, args)).show();
  }

  close(id: string): void {
    const terminal = this.find(id);
    if (terminal) this.closing.add(terminal);
    terminal?.dispose();
    this.known.delete(id);
    this.save();
  }

  /** Notes which agents have ended, and closes the terminals of sessions that are gone. */
  follow({ id, removed, actions }: Session): void {
    const known = this.known.get(id);
    if (!known) return;
    if (removed) return this.close(id);
    if (known.ended || actions.includes("attach")) return;
    known.ended = true;
    this.save();
  }

  /** Reports whether the user can see the agent's terminal now. */
  onScreen({ id }: Session): boolean {
    const title = this.known.get(id)?.title;
    const shown = vscode.window.tabGroups.all.map(({ activeTab }) => activeTab);
    return (
      vscode.window.state.focused &&
      shown.some((tab) => tab?.input instanceof vscode.TabInputTerminal && tab.label === title)
    );
  }

  private find(id: string): vscode.Terminal | undefined {
    return this.titled(this.known.get(id)?.title);
  }

  private titled(title: string | undefined): vscode.Terminal | undefined {
    return vscode.window.terminals.find((terminal) => terminal.name === title && !this.closing.has(terminal));
  }

  private createForAgent({ repo, id, name, agent }: Session): vscode.Terminal {
    let title = plain(`${name} (${agent.name ?? "agent"})`);
    // Sessions of two repositories can have one name.
    if (this.titled(title)) title += ` ${id.slice(0, 4)}`;
    for (const [other, known] of this.known) {
      if (known.title === title) this.known.delete(other);
    }
    this.known.set(id, { title });
    this.save();
    const options = this.options(title, "hubot", repo, ["-C", repo, "attach", "--hold", id]);
    return vscode.window.createTerminal({ ...options, location: { viewColumn: vscode.ViewColumn.Active } });
  }

  private options(name: string, icon: string, cwd: string, shellArgs: string[]): vscode.TerminalOptions {
    return { name, iconPath: new vscode.ThemeIcon(icon), shellPath: this.link.path, shellArgs, cwd };
  }

  private save(): void {
    void this.storage.update(storageKey, [...this.known]);
  }
}
