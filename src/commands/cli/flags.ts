import { Command, InvalidArgumentError, Option } from 'commander';

/** A flag that can also be set as `TOOLREEL_<NAME>`; the flag wins. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TOOLREEL_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

/** A command that works on a project; its options can be handed to `loadProject`. */
export function projectCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(setting('--config <file>', 'the config file (default: ./toolreel.yaml, if there is one)'))
    .addOption(setting('--data-dir <dir>', 'where working state lives (default: .toolreel)'));
}
