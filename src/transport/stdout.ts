type Write = (text: string, flushed?: () => void) => boolean;

const RESERVED = Symbol.for("barewire.stdout");

/** Sends everything that the program prints to stderr, and returns the one way left to write to stdout. */
export function reserveStdout(): Write {
  const stdout = process.stdout as typeof process.stdout & { [RESERVED]?: Write };
  if (!stdout[RESERVED]) {
    stdout[RESERVED] = stdout.write.bind(stdout);
    // Always true: a stream piped here would otherwise wait for a "drain" that stderr emits instead.
    stdout.write = (...args: unknown[]) => Reflect.apply(process.stderr.write, process.stderr, args) || true;
    // Bun and Deno print these without going through process.stdout.
    console.log = console.info = console.debug = console.error;
    // A client may close stderr too, which is no reason to crash.
    process.stderr.on("error", () => {});
  }
  return stdout[RESERVED];
}
