// talkback and proxay have no bind option, and would listen on every interface.
const { Server } = require('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function (port, ...rest) {
  const hasOnlyPort = typeof port !== 'object' && typeof rest[0] !== 'string';
  return listen.call(this, port, ...(hasOnlyPort ? ['127.0.0.1'] : []), ...rest);
};
