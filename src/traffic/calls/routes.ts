import escapeRegExp from 'escape-string-regexp';
import { sum } from '../../base/arithmetic.js';
import { type JsonObject, setField } from '../../base/json/value.js';
import { decodeEscapes } from './pairs.js';

const UNRESERVED = /[\w.~-]/;

/** One spelling for each escape: `%7e` is `~`, and `%2f` is `%2F` but never `/`. */
export function evenEscapes(path: string): string {
  if (!/[^\w.~/-]/.test(path)) return path;
  return path.replace(/%[0-9a-f]{2}|[^\w.~/!$&'()*+,;=:@%-]/gi, (found) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
    const character = String.fromCharCode(code);
    return UNRESERVED.test(character) ? character : `%${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

/** The path as a lenient server would route it, so that `/orders//7/refund/` cannot slip past a policy. */
export function routedPath(path: string): string {
  if (!/\/[/.]|.\/$/.test(path)) return path;
  const segments: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return `/${segments.join('/')}`;
}

const PARAMETER = /\{([^}/]+)\}/g;
/** `{path+}`, `{+path}` and `{path*}` are the usual ways to say that a parameter may hold slashes. */
const SPAN_MARK = /^[+*]|[+*]$/g;

/** A binding such as `GET /v1/orders/{order_id}`. */
export class Route {
  readonly method: string;
  readonly template: string;
  /** Some parameter may hold slashes. */
  readonly spansSegments: boolean;
  private readonly pattern: RegExp;
  private readonly names: string[];

  /** `spans` says which further parameters hold slashes. `otherValue` gives the source of a pattern for the rest. */
  constructor(
    binding: string,
    basePath: string,
    spans: (parameter: string) => boolean = () => false,
    otherValue: (parameter: string, template: string) => string = () => '[^/]+',
  ) {
    const [method = '', path = ''] = binding.trim().split(/\s+/);
    this.method = method.toUpperCase();
    const marked = routedPath(basePath + path);
    const written = [...marked.matchAll(PARAMETER)].map(([, name]) => name as string);
    this.names = written.map((name) => name.replace(SPAN_MARK, ''));
    this.template = marked.replace(PARAMETER, (_braces, name: string) => `{${name.replace(SPAN_MARK, '')}}`);
    const spanning = this.names.map((name, at) => name !== written[at] || spans(name));
    this.spansSegments = spanning.includes(true);
    const pieces = this.template.split(/\{[^}/]+\}/).map((literal, at) => {
      const name = this.names[at - 1];
      const before =
        name === undefined ? '' : `(${spanning[at - 1] ? '.+' : otherValue(name, this.template)})`;
      return before + escapeRegExp(evenEscapes(Buffer.from(literal).toString('latin1')));
    });
    this.pattern = new RegExp(`^${pieces.join('')}$`, 'i');
  }

  /** `/orders/search` wins over `/orders/{id}.{format}`, and that over `/orders/{id}`. */
  get looseness(): number {
    const loosenessOf = (segment: string): number =>
      /^\{[^}]+\}$/.test(segment) ? 1 : Number(segment.includes('{')) / 2;
    return sum(this.template.split('/').map(loosenessOf));
  }

  match(path: string): JsonObject | undefined {
    const found = this.pattern.exec(path);
    if (!found) return undefined;
    const parameters: JsonObject = {};
    this.names.forEach((name, index) => {
      setField(parameters, name, decodeEscapes(found[index + 1] as string));
    });
    return parameters;
  }

  /** The path with these values; a parameter that is left out keeps its braces. */
  fill(parameters: JsonObject): string {
    return this.template.replace(PARAMETER, (braces, name: string) =>
      parameters[name] === undefined ? braces : encodeURIComponent(String(parameters[name])),
    );
  }
}
