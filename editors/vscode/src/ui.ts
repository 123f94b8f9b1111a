// Every message and question passes through here, so that text from a
// repository stays text. A dismissed question throws, which ends its command.
import * as vscode from "vscode";

/** Buttons of a message: each label with the command that it runs. */
export type Buttons = Record<string, () => unknown>;

export interface Item<T> extends vscode.QuickPickItem {
  value: T;
}

/** Breaks up what VS Code would render as a link, `[a](b)`, or an icon, `$(a)`. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Joins the sidecar's notices, which are clauses, to a message. */
export function sentences(...parts: string[]): string {
  return parts.map((part, index) => `${index === 0 ? part : capitalize(part)}.`).join(" ");
}

/** Lines up pairs of words. */
export function columns(rows: [string, string][]): string[] {
  const width = rows.reduce((widest, [left]) => Math.max(widest, left.length), 0);
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`);
}

export function cancel(): never {
  throw new vscode.CancellationError();
}

export function tell(level: "Information" | "Warning" | "Error", text: string, buttons: Buttons = {}): void {
  void vscode.window[`show${level}Message`](plain(text), ...Object.keys(buttons)).then((label) =>
    reported(() => label && buttons[label]?.()),
  );
}

/** Runs work that has no caller to throw to. */
export async function reported(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) {
      tell("Error", capitalize(error instanceof Error ? error.message : String(error)));
    }
  }
}

export function busy<T>(title: string, work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plain(title) }, () => work);
}

export async function confirm<T extends string>(question: string, detail: string, ...answers: T[]): Promise<T> {
  const options = { modal: true, detail: plain(detail) };
  return (await vscode.window.showWarningMessage(plain(question), options, ...answers)) ?? cancel();
}

export async function input(title: string, prompt: string, options: vscode.InputBoxOptions = {}): Promise<string> {
  const text = await vscode.window.showInputBox({ title: plain(title), prompt, ignoreFocusOut: true, ...options });
  return text ?? cancel();
}

/** Asks for one item. With `typed`, whatever the user types is offered as well. */
export function pick<T>(title: string, placeholder: string, items: Item<T>[], typed?: (text: string) => Item<T>): Promise<T> {
  const listed = items.map((item) => ({
    ...item,
    label: plain(item.label),
    description: item.description && plain(item.description),
    detail: item.detail && plain(item.detail),
  }));
  const picker = vscode.window.createQuickPick<Item<T>>();
  Object.assign(picker, { title: plain(title), placeholder, items: listed, ignoreFocusOut: true, matchOnDescription: true });
  if (typed) {
    picker.onDidChangeValue((text) => {
      const known = text === "" || listed.some((item) => item.label === text);
      picker.items = known ? listed : [...listed, typed(text)];
    });
  }
  return new Promise((resolve, reject) => {
    picker.onDidAccept(() => {
      const [chosen] = picker.selectedItems;
      if (!chosen) return;
      resolve(chosen.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      reject(new vscode.CancellationError());
      picker.dispose();
    });
    picker.show();
  });
}
