/** The server that the pytest driver started. */
export const address = { host: "127.0.0.1", port: Number(process.env.SERVER_PORTS) };

export const range = (count) => [...Array(count).keys()];
