// One VS Code window, driven as a user would. Every step waits for what it needs.
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { extensionDir } from "../../scripts/vsix.mjs";

export const patience = Number(process.env.TYBA_TEST_PATIENCE ?? 90_000);

/** Retries until check returns something truthy, and returns that. */
export async function eventually(check) {
  const deadline = Date.now() + patience;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`never happened: ${check}`);
    await setTimeout(200);
  }
}

/** Reports whether a locator shows up soon, for steps that are then tried again. */
function appears(locator, timeout = 3000) {
  return locator.waitFor({ timeout }).then(
    () => true,
    () => false,
  );
}

export class Window {
  constructor(page) {
    this.page = page;
    this.picker = page.locator(".quick-input-widget");
    this.statusBar = page.locator('.statusbar-item[id="tyba-sidecar.tyba-sidecar.sessions"]');
    this.review = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** Waits for the extension, and shows its views. */
  async showViews() {
    await this.statusBar.click();
    await this.view("Sessions").waitFor();
    return this;
  }

  close() {
    return this.page.context().close();
  }

  command(title) {
    return this.#quickOpen(`>${title}`, title);
  }

  openFile(path) {
    return this.#quickOpen(path, basename(path));
  }

  // An editor or terminal that is still opening can take the focus, which closes the box.
  async #quickOpen(query, label) {
    const row = this.picker
      .locator(".monaco-list-row")
      .filter({ has: this.page.getByText(label, { exact: true }) })
      .first();
    await eventually(async () => {
      await this.page.locator(".command-center-center").click();
      try {
        await this.picker.locator("input[type=text]").fill(query, { timeout: 5000 });
        await row.click({ timeout: 10_000 });
        return true;
      } catch {
        await this.page.keyboard.press("Escape");
        return false;
      }
    });
  }

  /** Answers the input box whose prompt has this text. Without text, it accepts the default. */
  async answer(prompt, text) {
    await this.picker.locator(".quick-input-message", { hasText: prompt }).waitFor();
    const input = this.picker.locator("input[type=text]");
    if (text !== undefined) await input.fill(text);
    await input.press("Enter");
  }

  /** Chooses a row of the list whose placeholder has this text. Without a label, it accepts the default. */
  async choose(placeholder, label) {
    const input = this.picker.getByPlaceholder(placeholder);
    await input.waitFor();
    if (label !== undefined) return this.choice(label).click();
    await this.picker.locator(".monaco-list-row.focused").waitFor();
    await input.press("Enter");
  }

  choice(label) {
    return this.picker.locator(".monaco-list-row", { hasText: label }).first();
  }

  view(name) {
    return this.page.locator(".sidebar .pane").filter({ has: this.page.locator(".pane-header .title", { hasText: name }) });
  }

  row(view, label, state = "") {
    return this.view(view)
      .locator(".monaco-list-row")
      .filter({ has: this.page.getByText(label, { exact: true }), hasText: state });
  }

  /** Clicks one of the buttons that a row shows under the pointer. */
  async rowButton(view, label, title) {
    const button = this.row(view, label).getByRole("button", { name: title });
    await eventually(async () => {
      await this.row(view, label).hover({ position: { x: 40, y: 10 } });
      return appears(button);
    });
    await button.click();
    // If the view was refreshing just then, VS Code drops the row and the command asks which was meant.
    const question = /^Choose a (session|schedule)/;
    if (await appears(this.picker.getByPlaceholder(question))) await this.choose(question, label);
  }

  /** Runs a command from the palette on a session. */
  async onSession(title, name) {
    await this.command(`Tyba: ${title}`);
    await this.choose("Choose a session", name);
  }

  /** A notification, in the centre that keeps it: a toast goes by itself. */
  async notification(text) {
    const item = this.page.locator(".notifications-center .notification-list-item", { hasText: text }).first();
    await eventually(async () => {
      if (!(await this.page.locator(".notifications-center.visible").isVisible()))
        await this.page.locator('[id="status.notifications"]').click();
      return appears(item);
    });
    return item;
  }

  async notificationButton(text, label) {
    await (await this.notification(text)).getByRole("button", { name: label }).click();
  }

  /** Leaves the next step no editor and no notification. */
  async tidy() {
    await this.command("View: Close All Editors");
    await this.command("Notifications: Clear All Notifications");
  }

  dialog(text) {
    return this.page.locator(".monaco-dialog-box", { hasText: text });
  }

  dialogButton(text, name) {
    return this.dialog(text).getByRole("button", { name, exact: true }).click();
  }

  reviewButton(name) {
    return this.review.getByRole("button", { name, exact: true });
  }

  editorLine(text) {
    return this.page.locator(".editor-instance .view-line", { hasText: text }).first();
  }

  terminal(text) {
    return this.page.locator(".terminal-wrapper.active .xterm-rows", { hasText: text });
  }

  async typeInTerminal(line) {
    await this.page.locator(".terminal-wrapper.active .xterm-screen").click({ position: { x: 10, y: 10 } });
    await this.page.keyboard.type(`${line}\n`);
  }

  /** Saves the window to screenshots/, in both themes when TYBA_SCREENSHOTS is set. */
  async screenshot(name) {
    if (!process.env.TYBA_SCREENSHOTS) return;
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ]) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${theme}`).waitFor();
      // Webviews and terminals repaint a moment after the workbench.
      await setTimeout(1500);
      await this.capture(`${name}-${colorScheme}`);
    }
  }

  capture(name) {
    return this.page.screenshot({ path: join(extensionDir, "screenshots", `${name.replace(/\W+/g, "-")}.png`) });
  }
}
