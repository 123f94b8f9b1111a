import { after, before, test } from "node:test";
import { Machine } from "./machine.mjs";

/** One machine serves all the stories of a run, each in a repository and a window of its own. */
export const machine = new Machine();
before(() => machine.start());
after(() => machine.stop());

/** Opens a new repository that has these files. */
export function inRepo(name, files) {
  return async () => {
    const repo = machine.repo(name, files);
    return Object.assign(await machine.open(repo), { repo });
  };
}

/** A test of several steps in one window. A failed step leaves a screenshot and ends the story. */
export function story(title, open, tell) {
  test(title, async (t) => {
    const window = await open();
    t.after(() => window.close());
    const step = async (name, run) => {
      let passed = false;
      await t.test(name, async () => {
        await run();
        passed = true;
      });
      if (passed) return;
      await window.capture(`failed ${name}`);
      throw new Error(`stopped after "${name}"`);
    };
    await tell(window, step, window.repo);
  });
}
