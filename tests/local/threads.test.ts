import { availableParallelism } from "node:os";
import { afterEach, describe, expect, it, vi } from "vitest";
import { cgroupCores, threadCount } from "../../src/models/local/threads.js";
import { folder } from "../support/folder.js";

afterEach(() => vi.unstubAllEnvs());

describe("threads", () => {
  it("takes the tightest cgroup v2 quota on the way up", () => {
    const root = folder({
      "proc/self/cgroup": "0::/pod/job\n",
      "sys/fs/cgroup/pod/job/cpu.max": "max 100000\n",
      "sys/fs/cgroup/pod/cpu.max": "250000 100000\n",
    });
    expect(cgroupCores(root)).toBe(2.5);
  });

  it("reads a cgroup v1 quota that a container sees at the top", () => {
    const root = folder({
      "proc/self/cgroup": "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    });
    expect(cgroupCores(root)).toBe(3);
  });

  it("finds no limit where there are no control groups", () => {
    expect(cgroupCores(folder())).toBe(Infinity);
  });

  it("stays within the cores unless told otherwise", () => {
    vi.stubEnv("TOOLTRIAL_THREADS", "");
    expect(threadCount(undefined, 999)).toBeLessThanOrEqual(availableParallelism());
    expect(threadCount(undefined, 1)).toBe(1);
    vi.stubEnv("TOOLTRIAL_THREADS", "7");
    expect([threadCount(), threadCount(3)]).toEqual([7, 3]);
  });

  it("refuses a count that is not a whole number", () => {
    vi.stubEnv("TOOLTRIAL_THREADS", "many");
    expect(() => threadCount()).toThrow('TOOLTRIAL_THREADS is "many"');
  });
});
