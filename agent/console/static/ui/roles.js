// What each role may do. The server decides; the console only hides what it would refuse.

/** @typedef {import('../public/api.js').Schemas['Role']} Role */

/** @type {[Role, string][]} From the least to the most. */
export const roles = [
  ['viewer', 'Viewer: watches and reads'],
  ['operator', 'Operator: also manages people and works doors'],
  ['admin', 'Admin: changes everything'],
];

/**
 * @param {{role: Role}} me
 * @param {Role} least
 * @returns {boolean}
 */
export function may(me, least) {
  const rank = (/** @type {Role} */ role) => roles.findIndex(([each]) => each === role);
  return rank(me.role) >= rank(least);
}

/**
 * @param {import('../shell.js').Visit['me']} me
 * @param {Role} least
 * @returns {boolean} Whether they may change people or rules, which nobody may at a plain door of a site.
 */
export function mayEdit(me, least) {
  return !me.atPlainDoor && may(me, least);
}
