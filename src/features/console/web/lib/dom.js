// Every element is made here, and strings become text nodes. Nothing is ever parsed as HTML.

const isShown = (child) => child !== null && child !== undefined && child !== false;

// Takes a tag with its classes, such as "button.primary", then properties if there are any, then children.
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) Object.assign(element, rest.shift());
  element.append(...rest.flat(Infinity).filter(isShown));
  return element;
}

// Replaces an element's children. If one of them had the focus, its successor with the same `name` gets it.
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.name;
  parent.replaceChildren(...children.flat(Infinity).filter(isShown));
  if (!focused) return;
  const controls = Array.from(parent.querySelectorAll("[name]"));
  controls.find((control) => control.name === focused)?.focus({ preventScroll: true });
}

// The address of a screen. A value may be a string of bytes.
export function linkTo(screen, values = {}) {
  const given = Object.entries(values).filter(([, value]) => isShown(value));
  return `#${screen}?${new URLSearchParams(given)}`;
}
