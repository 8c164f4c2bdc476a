// Builds elements. A string always becomes a text node, so nobody's name is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/**
 * @template E
 * @typedef {Partial<Omit<E, 'innerHTML' | 'outerHTML' | 'style'>> & {class?: string}} Props
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props<HTMLElementTagNameMap[Tag]>} [props]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  fill(element, ...children);
  for (const [key, value] of Object.entries(props)) {
    // Older browsers ignore role and aria* when they are set as properties.
    if (value === undefined) continue;
    else if (/^(class$|role$|aria)/.test(key)) element.setAttribute(key.replace('aria', 'aria-').toLowerCase(), String(value));
    else Object.assign(element, { [key]: value });
  }
  return element;
}

/**
 * Replaces an element's children, leaving out the absent ones.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @returns {HTMLElement} Lintel's mark and name. */
export function brand() {
  return h('div', { class: 'brand' }, h('img', { src: 'public/icon.svg', alt: '', width: 30, height: 30 }), 'Lintel');
}
