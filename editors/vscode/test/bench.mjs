// Times activation and the list of 100 sessions, in real VS Code against the real binary.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "./harness/machine.mjs";

const sessions = 100;
const runs = 5;

/** VS Code's own figure: loading the code and calling activate. */
async function activation(window) {
  await window.command("Developer: Show Running Extensions");
  const text = await window.page
    .locator(".runtime-extensions-editor .monaco-list-row", { hasText: "Tyba" })
    .locator(".activation-time")
    .innerText();
  return Number(/(\d+)ms/.exec(text)[1]);
}

/** From the click on the activity bar to the first row, by the page's clock. */
function firstPaint(window) {
  return window.page
    .locator(".activitybar")
    .getByRole("tab", { name: "Tyba" })
    .evaluate(async (tab) => {
      const page = tab.ownerDocument;
      const started = performance.now();
      tab.click();
      while (!page.querySelector(".sidebar").textContent.includes("task-"))
        await new Promise((next) => page.defaultView.requestAnimationFrame(next));
      return performance.now() - started;
    });
}

/** What the extension logged of fetching the list, once per window. */
function fetches(machine) {
  const logs = join(machine.userData, "logs");
  const files = readdirSync(logs, { recursive: true }).filter((path) => path.endsWith("Tyba.log"));
  return files.map((path) => Number(/Listed \d+ sessions in (\d+) ms/.exec(readFileSync(join(logs, path), "utf8"))[1]));
}

function report(name, times) {
  const sorted = times.map(Math.round).sort((a, b) => a - b);
  console.log(
    `${name.padEnd(36)} median ${sorted[sorted.length >> 1]} ms (${sorted[0]} to ${sorted.at(-1)}, ${sorted.length} windows)`,
  );
}

const machine = new Machine();
try {
  await machine.start();
  const repo = machine.repo("many");
  for (let i = 0; i < sessions; i++) machine.tyba(repo, "new", `task-${i}`, "--no-agent");
  const activations = [];
  const paints = [];
  for (let i = 0; i < runs; i++) {
    const window = await machine.open(repo);
    await window.statusBar.getByText(`${sessions} sessions`).waitFor();
    activations.push(await activation(window));
    paints.push(await firstPaint(window));
    await window.close();
  }
  report("activation", activations);
  report(`fetch ${sessions} sessions`, fetches(machine));
  report(`open the view with ${sessions} sessions`, paints);
} finally {
  await machine.stop();
}
