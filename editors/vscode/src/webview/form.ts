// The script of a form's page. It runs in the webview, not in the extension.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { FromPage, ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

function run(form: HTMLFormElement, button: HTMLButtonElement, refusal: Element): void {
  const extension = acquireVsCodeApi();
  const controls = [...form.querySelectorAll<Control>("[name]")];

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (button.disabled) return;
    button.disabled = true;
    refusal.textContent = "";
    extension.postMessage({
      kind: "submit",
      answers: Object.fromEntries(controls.map(({ name, value }) => [name, value])),
    });
  });

  let edited = false;
  form.addEventListener("keydown", (event) => {
    if (event.isComposing || event.target instanceof HTMLButtonElement) return;
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      form.requestSubmit();
    }
    // One stray key must not throw away what was written.
    if (event.key === "Escape" && !edited) extension.postMessage({ kind: "cancel" });
  });
  form.addEventListener("input", () => (edited = true));

  for (const link of document.querySelectorAll<HTMLElement>("[data-link]")) {
    link.addEventListener("click", () => extension.postMessage({ kind: "link", index: Number(link.dataset.link) }));
  }

  const offerButton = (label: string) => {
    const offer = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    offer.addEventListener("click", () => extension.postMessage({ kind: "offer", label }));
    return offer;
  };
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    button.disabled = false;
    refusal.replaceChildren(data.refusal);
    if (data.offers.length > 0) refusal.append(document.createElement("br"), ...data.offers.map(offerButton));
  });

  const focusFirst = () => {
    if (document.activeElement === document.body) (controls[0] ?? button).focus({ preventScroll: true });
  };
  window.addEventListener("focus", focusFirst);
  focusFirst();
}

const form = document.querySelector("form");
const button = document.querySelector("button");
const refusal = document.querySelector(".refusal");
if (form && button && refusal) run(form, button, refusal);
