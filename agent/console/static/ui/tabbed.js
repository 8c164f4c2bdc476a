// A page whose tabs are pages of their own.

import { heading, tabs } from './parts.js';

/** @typedef {import('../shell.js').Page} Page */

/**
 * @param {string} title Its address is the same word.
 * @param {[id: string, label: string, page: Page][]} parts With only one, there are no tabs.
 * @param {import('../shell.js').Visit} visit
 * @returns {ReturnType<Page>}
 */
export async function tabbed(title, parts, visit) {
  const [current, , page] = parts.find(([id]) => id === visit.id) ?? parts[0];
  return [heading(title), parts.length > 1 && tabs(parts.map(([id, label]) => [label, `#/${title.toLowerCase()}/${id}`, id === current])), ...await page(visit)];
}
