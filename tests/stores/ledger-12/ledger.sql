BEGIN TRANSACTION;
CREATE TABLE baselines (
  id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, kind TEXT, name TEXT, nodes TEXT, score DOUBLE,
  unit TEXT, label TEXT);
CREATE TABLE job_usage (
         id VARCHAR(128) NOT NULL, user_name VARCHAR(128) NOT NULL, part BIGINT NOT NULL, start_ms BIGINT,
         end_ms BIGINT, flags BIGINT, figures MEDIUMTEXT, course MEDIUMTEXT,
         PRIMARY KEY (id, user_name, part));
INSERT INTO "job_usage" VALUES('della-104','dee',0,1770000124010,1770001933007,9,'	simulated-pruned-xid	dee	cs	gpu	NVIDIA H100 80GB HBM3	n1	1770000124010	hardware_failure too_many_cores too_much_memory	hardware		1808997	1796023	0	0	1706222	1077522300	1796023	0	0	0	','1770000124010	1770000300000	175990	175990	0	0	167191	105585034	175990	0	0	0	1770000300000	1770001200000	900000	900000	0	0	855000	539954149	900000	0	0	0	1770001200000	1770001933007	733007	720033	0	0	684031	431983117	720033	0	0	0	');
INSERT INTO "job_usage" VALUES('della-103','cy',0,1770000122009,1770001932003,9,'	simulated-pruned-timeout	cy	cs	gpu	NVIDIA H100 80GB HBM3	n1	1770000122009	timed_out too_many_cores too_much_memory	user		1809994	1798024	0	0	1708123	1078721300	1798024	0	0	0	','1770000122009	1770000300000	177991	177991	0	0	169091	106785384	177991	0	0	0	1770000300000	1770001200000	900000	900000	0	0	855000	539953399	900000	0	0	0	1770001200000	1770001932003	732003	720033	0	0	684031	431982517	720033	0	0	0	');
INSERT INTO "job_usage" VALUES('della-102','bob',0,1770000121007,1770001931006,8,'	simulated-mig	bob	cs	gpu	NVIDIA H100 80GB HBM3 MIG 3g.40gb	n1	1770000121007	too_many_cores too_much_memory			1809999	1799026	0	0	1763045	1079449400	1799026	0	0	0	','1770000121007	1770000300000	178993	178993	0	0	175413	107399163	178993	0	0	0	1770000300000	1770001200000	900000	900000	0	0	882000	540016909	900000	0	0	0	1770001200000	1770001931006	731006	720033	0	0	705632	432033328	720033	0	0	0	');
INSERT INTO "job_usage" VALUES('della-101','ada',0,1770000120009,1770001930003,9,'	simulated-timeout	ada	cs	gpu	NVIDIA H100 80GB HBM3	n1	1770000120009	timed_out too_many_cores too_much_memory	user		1809994	1800024	0	0	1710023	1080053500	1800024	0	0	0	','1770000120009	1770000300000	179991	179991	0	0	170991	107998510	179991	0	0	0	1770000300000	1770001200000	900000	900000	0	0	855000	540019550	900000	0	0	0	1770001200000	1770001930003	730003	720033	0	0	684031	432035441	720033	0	0	0	');
CREATE TABLE mail_sent (id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, what TEXT);
CREATE TABLE measured_jobs (
      id VARCHAR(128) NOT NULL, user_name VARCHAR(128) NOT NULL, slurm_id VARCHAR(128), name TEXT, account TEXT,
      outcome VARCHAR(16), start_time BIGINT, end_time BIGINT, verdict TEXT, headline TEXT, gpus BIGINT,
      gpu_hours DOUBLE, gpu_utilization DOUBLE, gpu_energy_joules DOUBLE, cpu_seconds DOUBLE,
      memory_peak_bytes BIGINT, site_columns TEXT, jobstats MEDIUMTEXT, published_attempt BIGINT,
      PRIMARY KEY (id, user_name));
INSERT INTO "measured_jobs" VALUES('della-104','dee','della-104','simulated-pruned-xid','cs','failed',1770000124,1770001933,'compute','Compute-bound: the Tensor Cores limited the GPU for 100% of the run.',1,5.02499166666666718938e-01,0.95,1.07752230004882812496e+06,0.0,1073741824,NULL,'JS1:H4sIAAAAAAACA1WOwQ6DIBBE/2XPxrCIssvPGFNJQ6JgKhxawr+XatPGy1zem8lk8GG2O5gMHj8ZQ5yWcbVreDzBoEbNNDCSaiDtdv4ToTutkGQFZye61YIRrWjgtqU6Wcl9S+N1MUMHhnpi7lTPUpRTumwfjpKseNCSh58T3eJeU3TBfx3uW1FKuT5AEnQU6gUsbyeIEJrhAAAA',NULL);
INSERT INTO "measured_jobs" VALUES('della-103','cy','della-103','simulated-pruned-timeout','cs','timeout',1770000122,1770001932,'compute','Compute-bound: the Tensor Cores limited the GPU for 100% of the run.',1,5.02776111111111090323e-01,9.49999999999999844568e-01,1.07872130007324228064e+06,0.0,1073741824,NULL,'JS1:H4sIAAAAAAACA1WOwQ6DIBBE/2XPxuwiAsvPGFNJQyJiKh5awr+XatPGy1zem8lkWOLkNrAZFvpkimmch+BCfDzBkibNRjEZ2cC+uelPUHdakhEVnJ3kgwOLLTZwW/c6Wcl93YfrYgYB1vSGuZM9CyyndNk+HClYstKC1c9JfvavMfm4fB3uWyylXB+QQT4K9QKVNxRrIYbhAAAA',NULL);
INSERT INTO "measured_jobs" VALUES('della-102','bob','della-102','simulated-mig','cs','succeeded',1770000121,1770001931,'compute','Compute-bound: the Tensor Cores limited the GPU for 100% of the run.',1,0.5027775,NULL,1.07944940002441406245e+06,0.0,1073741824,NULL,'JS1:H4sIAAAAAAACA1WOwQqDMBBE/2XPIrsxmt38jEgNJaBGajy0If/eVEuLl7m8N8MkWMLoNrAJFvpkDHGY+tnN4fEES4aMcCfEuoJ9c+OfoGmMJlYFnJ3oZwcWa6zgtu5lspD7uvfXxQQIllsWaXQrCvMpXbYPRyvR0hkl3c+JfvKvIfqwfB3hGnPO1wfEKEehXKD8BqyOxq/hAAAA',NULL);
INSERT INTO "measured_jobs" VALUES('della-101','ada','della-101','simulated-timeout','cs','timeout',1770000120,1770001930,'compute','Compute-bound: the Tensor Cores limited the GPU for 100% of the run.',1,5.02776111111111090323e-01,9.49999999999999844568e-01,1.08005350007324223408e+06,0.0,1073741824,NULL,'JS1:H4sIAAAAAAACA1WOQQ6DIBBF7zJrYxhEYLyMMZU0JAKmwqIl3L1UmzZsZvPe//Mz+LCaA6YMHj83hrhsszMuPJ4woUJFWhJq0UE6zPonTA1KoOYVXJlonYGJ9ayD255qZSX3Pc1tY4b6Ro+aaBAjcVYuqek+HcFJkFSc5M+JdrOvJdrgvw6NPSultAtQMzoDdQKWN0AokTvhAAAA',NULL);
CREATE TABLE node_events (
  id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, node TEXT, gpu TEXT, kind TEXT, code BIGINT,
  fault_class TEXT, text TEXT, job TEXT, user_name TEXT, account TEXT);
INSERT INTO "node_events" VALUES('5fb50c6f556c6249',1770001860022,'n1','3','xid',79,'hardware','Xid 79: the GPU fell off the bus','della-104','dee','cs');
INSERT INTO "node_events" VALUES('f7b180fe1f9207ab',1770001860022,'n1','3','xid',79,'hardware','Xid 79: the GPU fell off the bus','','','');
CREATE TABLE progress (name VARCHAR(160) NOT NULL PRIMARY KEY, value TEXT);
INSERT INTO "progress" VALUES('schema','12');
INSERT INTO "progress" VALUES('sacct settled ','1770000377003');
INSERT INTO "progress" VALUES('sacct read ','1770002177003');
INSERT INTO "progress" VALUES('measured bb06c07c378c82f4 6-c75c4f25ce7c9a20','1770002177002');
INSERT INTO "progress" VALUES('last sync','1770002177002');
CREATE TABLE slurm_jobs (
      id VARCHAR(128) NOT NULL, attempt BIGINT NOT NULL, outcome VARCHAR(16),
      cluster VARCHAR(128), job_id VARCHAR(128), scheduler_id VARCHAR(128), sluid TEXT, name TEXT,
      user_name TEXT, group_name TEXT, account TEXT, partition_name TEXT, qos TEXT, reservation TEXT, state TEXT,
      node_list MEDIUMTEXT, requested_memory TEXT, requested_tres TEXT, allocated_tres TEXT, gpu_type TEXT,
      time_limit_word TEXT, admin_comment MEDIUMTEXT, uid BIGINT, gid BIGINT,
      submit_time BIGINT, eligible_time BIGINT, start_time BIGINT, end_time BIGINT,
      elapsed_seconds BIGINT, time_limit_seconds BIGINT, exit_code BIGINT, exit_signal BIGINT,
      nodes BIGINT, cpus BIGINT, requested_cpus BIGINT, memory_bytes BIGINT, gpus BIGINT,
      cpu_seconds DOUBLE, memory_peak_bytes BIGINT, gpu_utilization_peak DOUBLE, gpu_memory_peak_bytes BIGINT,
      energy_joules DOUBLE, gpu_utilizations MEDIUMTEXT,
         PRIMARY KEY (id, attempt));
INSERT INTO "slurm_jobs" VALUES('della-101',1770000120,'timeout','della','101','101',NULL,'simulated-timeout','ada',NULL,'cs','gpu',NULL,NULL,'TIMEOUT','n1',NULL,NULL,'cpu=4,gres/gpu:h100=1,gres/gpu=1','h100',NULL,NULL,NULL,NULL,NULL,NULL,1770000120,1770001930,1810,NULL,0,0,1,4,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "slurm_jobs" VALUES('della-102',1770000121,'succeeded','della','102','102',NULL,'simulated-mig','bob',NULL,'cs','gpu',NULL,NULL,'COMPLETED','n1',NULL,NULL,'cpu=4,gres/gpu:3g.40gb=1,gres/gpu=1','3g.40gb',NULL,NULL,NULL,NULL,NULL,NULL,1770000121,1770001931,1810,NULL,0,0,1,4,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "slurm_jobs" VALUES('della-103',1770000122,'timeout','della','103','103',NULL,'simulated-pruned-timeout','cy',NULL,'cs','gpu',NULL,NULL,'TIMEOUT','n1',NULL,NULL,'cpu=4,gres/gpu:h100=1,gres/gpu=1','h100',NULL,NULL,NULL,NULL,NULL,NULL,1770000122,1770001932,1810,NULL,0,0,1,4,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "slurm_jobs" VALUES('della-104',1770000124,'failed','della','104','104',NULL,'simulated-pruned-xid','dee',NULL,'cs','gpu',NULL,NULL,'FAILED','n1',NULL,NULL,'cpu=4,gres/gpu:h100=1,gres/gpu=1','h100',NULL,NULL,NULL,NULL,NULL,NULL,1770000124,1770001933,1809,NULL,1,0,1,4,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "slurm_jobs" VALUES('della-105',1770000125,'succeeded','della','105','105',NULL,'simulated-copied-in','eve',NULL,'cs','gpu',NULL,NULL,'COMPLETED','n1',NULL,NULL,'cpu=4,gres/gpu:h100=1,gres/gpu=1','h100',NULL,NULL,NULL,NULL,NULL,NULL,1770000125,1770001934,1809,NULL,0,0,1,4,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE INDEX slurm_jobs_by_attempt ON slurm_jobs (attempt);
CREATE INDEX slurm_jobs_by_job_id ON slurm_jobs (job_id);
CREATE INDEX slurm_jobs_by_scheduler_id ON slurm_jobs (scheduler_id);
CREATE INDEX measured_jobs_by_end ON measured_jobs (end_time);
CREATE INDEX measured_jobs_by_slurm_id ON measured_jobs (slurm_id);
CREATE INDEX node_events_by_time ON node_events (time_ms);
COMMIT;
