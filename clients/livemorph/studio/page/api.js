// Addresses are relative, so each carries the token in the page's own.

/** A failure has the HTTP `status`, or 0 if the studio has stopped. */
export async function call(name, body = {}) {
  const options = { method: "POST", body: JSON.stringify(body) };
  const reply = await fetch(`api/${name}`, options).catch(() => null);
  if (!reply || reply.status === 403) throw failure("The studio has stopped.", 0);
  if (reply.ok) return reply.json();
  const problem = await reply.json().catch(() => ({}));
  throw failure(problem.error ?? "The studio failed; its terminal says why.", reply.status);
}

const failure = (message, status) => Object.assign(new Error(message), { status });

/** Runs `work` one call at a time. However many come meanwhile, it runs once more. */
export function coalesced(work) {
  let running = null;
  let again = false;
  const loop = async () => {
    try {
      do {
        again = false;
        await work();
      } while (again);
    } finally {
      running = null;
    }
  };
  return () => {
    again = true;
    return (running ??= loop());
  };
}

export async function loadImage(address) {
  const image = Object.assign(new Image(), { src: address, alt: "" });
  await image.decode().catch(() => Promise.reject(new Error("The picture did not load.")));
  return image;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
