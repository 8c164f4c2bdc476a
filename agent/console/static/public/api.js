// Calls the API. The types come from its OpenAPI file, so a call that breaks the contract fails the linter.

/** @typedef {import('contract').components['schemas']} Schemas */
/** @typedef {{[P in keyof import('contract').paths as P extends `/api/v1/${infer R}` ? R : never]: import('contract').paths[P]}} Routes */
/** @typedef {'get' | 'post' | 'put' | 'patch' | 'delete'} Method */
/**
 * @template T
 * @typedef {{content: {'application/json': T}}} Json
 */
/**
 * @template Call
 * @typedef {Call extends {responses: {200: Json<infer T>} | {201: Json<infer T>}} ? T : void} Answer
 */
/**
 * @template Call
 * @typedef {Call extends {parameters: {path?: infer P, query?: infer Q}} ? ([P] extends [object] ? ([Q] extends [object] ? P & Q : P) : Q) : never} Params
 */
/**
 * @template Call
 * @typedef {{params?: Params<Call>, body?: Call extends {requestBody: Json<infer T>} ? T : FormData | Blob, signal?: AbortSignal}} Options
 */

/** Fired on the window when the server no longer knows this browser. */
export const signedOut = 'lintel-signed-out';

/** A refusal, in the server's words. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Puts parameters into a route's braces, and the rest into its query.
 * @template {keyof Routes} R
 * @param {R} route
 * @param {Params<Routes[R]['get']>} [params]
 * @returns {string}
 */
export function url(route, params) {
  let path = `api/v1/${route}`;
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(params ?? {})) {
    if (path.includes(`{${key}}`)) path = path.replace(`{${key}}`, encodeURIComponent(String(value)));
    else for (const each of [value].flat()) if (each) query.append(key, String(each));
  }
  return `${path}?${query}`.replace(/\?$/, '');
}

/**
 * Returns a call's successful response, unread.
 * @template {keyof Routes} R
 * @template {Method} M
 * @param {M} method
 * @param {R} route
 * @param {Options<Routes[R][M]>} [options]
 * @returns {Promise<Response>}
 */
export async function send(method, route, { params, body, signal } = {}) {
  const content = body instanceof FormData || body instanceof Blob ? { body } : body && { body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } };
  const address = url(route, /** @type {Params<Routes[R]['get']>} */ (params));
  const response = await fetch(address, { method: method.toUpperCase(), signal, ...content }).catch(() => {
    signal?.throwIfAborted();
    throw new Error('Lintel does not answer. Check that it is running, and that this device is on its network.');
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(signedOut));
  const { message } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, message ?? `The server answered with status ${response.status}. Try again in a moment.`);
}

/**
 * Returns a call's answer.
 * @template {keyof Routes} R
 * @template {Method} M
 * @param {M} method
 * @param {R} route
 * @param {Options<Routes[R][M]>} [options]
 * @returns {Promise<Answer<Routes[R][M]>>}
 */
export async function api(method, route, options) {
  const text = await (await send(method, route, options)).text();
  return text && JSON.parse(text);
}
