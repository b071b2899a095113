// A load generator on raw sockets: an HTTP client would be the slowest part of the measurement.
import { connect } from 'node:net';
import { PATH } from './workload.mjs';

function wireRequest(body, path = PATH) {
  const head = `POST ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nAuthorization: Bearer bench-key-0123456789\r\n`;
  return Buffer.from(`${head}Content-Length: ${body.length}\r\n\r\n${body}`);
}

/** The body, once the text holds a whole response. */
function bodyOf(text) {
  const start = text.indexOf('\r\n\r\n') + 4;
  if (start < 4) return undefined;
  const length = /content-length: (\d+)/i.exec(text)?.[1];
  if (length) return text.length >= start + Number(length) ? text.slice(start) : undefined;
  return text.endsWith('0\r\n\r\n')
    ? text.slice(start).replace(/(^|\r\n)[\da-f]+\r\n|\r\n$/gi, '')
    : undefined;
}

/** Some peers indent a JSON answer. */
const isSame = (body, answer) => body === answer || body.replace(/\s/g, '') === answer.replace(/\s/g, '');

/** Sends what `next` gives until it gives nothing, and rejects on the first wrong answer. */
function client(port, next, onAnswer) {
  return new Promise((resolve, reject) => {
    let [text, current, sentAt] = ['', undefined, 0];
    const socket = connect({ port, host: '127.0.0.1', noDelay: true })
      .setEncoding('latin1')
      .on('error', reject);
    const send = () => {
      current = next();
      if (!current) return resolve(void socket.destroy());
      current.wire ??= wireRequest(current.body, current.path);
      sentAt = performance.now();
      socket.write(current.wire);
    };
    socket.on('connect', send).on('end', () => reject(new Error('the server closed the connection')));
    socket.on('data', (piece) => {
      text += piece;
      const body = bodyOf(text);
      if (body === undefined) return;
      const isRight =
        text.startsWith(`HTTP/1.1 ${current.status ?? 200}`) && isSame(body, current.answer ?? body);
      if (!isRight) return reject(new Error(`wrong answer to ${current.body}: ${text.slice(0, 400)}`));
      onAnswer(performance.now() - sentAt);
      const closes = /connection: close/i.test(text);
      text = '';
      if (!closes) return send();
      socket.destroy();
      resolve(client(port, next, onAnswer));
    });
  });
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Sends calls from `pick` until it gives none or the time is up. Every answer is checked. */
export async function load(port, pick, { seconds = 600, connections = 16 } = {}) {
  const started = performance.now();
  const latencies = [];
  const next = () => (performance.now() - started < seconds * 1000 ? pick() : undefined);
  await Promise.all(
    Array.from({ length: connections }, () => client(port, next, (ms) => latencies.push(ms))),
  );
  const elapsed = (performance.now() - started) / 1000;
  return {
    count: latencies.length,
    seconds: elapsed,
    rate: latencies.length / elapsed,
    p50: median(latencies),
  };
}

export const atRandom = (calls) => () => calls[Math.floor(Math.random() * calls.length)];

export function inOrder(calls) {
  let position = 0;
  return () => calls[position++];
}
