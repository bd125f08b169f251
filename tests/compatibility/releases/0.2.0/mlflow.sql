BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('f4a9b2c7d1e6');
CREATE TABLE "assessments" (
	assessment_id VARCHAR(50) NOT NULL, 
	trace_id VARCHAR(50) NOT NULL, 
	name VARCHAR(250) NOT NULL, 
	assessment_type VARCHAR(20) NOT NULL, 
	value TEXT NOT NULL, 
	error TEXT, 
	created_timestamp BIGINT NOT NULL, 
	last_updated_timestamp BIGINT NOT NULL, 
	source_type VARCHAR(50) NOT NULL, 
	source_id VARCHAR(250), 
	run_id VARCHAR(32), 
	span_id VARCHAR(50), 
	rationale TEXT, 
	overrides VARCHAR(50), 
	valid BOOLEAN NOT NULL, 
	assessment_metadata TEXT, 
	experiment_id INTEGER, 
	trace_timestamp_ms BIGINT, 
	aggregate_value FLOAT, 
	is_numeric_value BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT assessments_pk PRIMARY KEY (assessment_id), 
	CONSTRAINT fk_assessments_trace_id FOREIGN KEY(trace_id) REFERENCES trace_info (request_id) ON DELETE CASCADE
);
CREATE TABLE budget_policies (
	budget_policy_id VARCHAR(36) NOT NULL, 
	budget_unit VARCHAR(32) NOT NULL, 
	budget_amount FLOAT NOT NULL, 
	duration_unit VARCHAR(32) NOT NULL, 
	duration_value INTEGER NOT NULL, 
	target_scope VARCHAR(32) NOT NULL, 
	budget_action VARCHAR(32) NOT NULL, 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, target_value VARCHAR(255), 
	CONSTRAINT budget_policies_pk PRIMARY KEY (budget_policy_id)
);
CREATE TABLE "datasets" (
	dataset_uuid VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(500) NOT NULL, 
	digest VARCHAR(36) NOT NULL, 
	dataset_source_type VARCHAR(36) NOT NULL, 
	dataset_source TEXT NOT NULL, 
	dataset_schema TEXT, 
	dataset_profile TEXT, 
	CONSTRAINT dataset_pk PRIMARY KEY (experiment_id, name, digest), 
	CONSTRAINT fk_datasets_experiment_id_experiments FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE
);
INSERT INTO "datasets" VALUES('6c4ddbf808e147eca1955555655796c7',1,'simulated','9d88b87d39f25250ad1cce01306dd491ed62','code','{"tags": {"task": "simulated"}}',NULL,NULL);
INSERT INTO "datasets" VALUES('3a41adf1b36c410b95b025d5e1e74341',1,'scores','261aec3acc3c8e6759abe0677512bf12ed19','code','{"tags": {}}','{"mlflow_colspec": [{"type": "string", "name": "model", "required": true}, {"type": "string", "name": "task", "required": true}, {"type": "string", "name": "dataset", "required": true}, {"type": "string", "name": "metric", "required": true}, {"type": "double", "name": "score", "required": true}, {"type": "long", "name": "seed", "required": true}, {"type": "string", "name": "run_id", "required": true}, {"type": "long", "name": "fold", "required": true}, {"type": "double", "name": "train_fraction", "required": true}, {"type": "string", "name": "modality", "required": true}, {"type": "string", "name": "protocol", "required": true}, {"type": "string", "name": "config", "required": true}, {"type": "string", "name": "test_set", "required": true}, {"type": "string", "name": "model_kind", "required": true}, {"type": "string", "name": "not_applicable", "required": true}, {"type": "string", "name": "objective", "required": true}, {"type": "string", "name": "applies_to", "required": false}, {"type": "string", "name": "settings", "required": false}, {"type": "string", "name": "fixes", "required": false}, {"type": "string", "name": "model_citation", "required": false}, {"type": "boolean", "name": "deterministic", "required": true}, {"type": "boolean", "name": "floor_only", "required": true}, {"type": "boolean", "name": "at_chance", "required": true}, {"type": "boolean", "name": "core", "required": true}, {"type": "boolean", "name": "overlap", "required": true}, {"type": "double", "name": "n_total_params", "required": false}, {"type": "double", "name": "n_trainable_params", "required": false}, {"type": "double", "name": "training_time_s", "required": true}, {"type": "double", "name": "peak_cpu_memory_mb", "required": true}, {"type": "long", "name": "start_time", "required": true}, {"type": "string", "name": "task_settings", "required": true}, {"type": "string", "name": "libraries", "required": true}]}','{"num_rows": 5, "num_elements": 160}');
INSERT INTO "datasets" VALUES('81988fb47f9d4ac49545da606718902f',1,'scores','cfeb47060d374e055d3dae56118447cb7198','code','{"tags": {}}','{"mlflow_colspec": [{"type": "string", "name": "model", "required": true}, {"type": "string", "name": "task", "required": true}, {"type": "string", "name": "dataset", "required": true}, {"type": "string", "name": "metric", "required": true}, {"type": "double", "name": "score", "required": true}, {"type": "long", "name": "seed", "required": false}, {"type": "string", "name": "run_id", "required": true}, {"type": "long", "name": "fold", "required": true}, {"type": "double", "name": "train_fraction", "required": true}, {"type": "string", "name": "modality", "required": false}, {"type": "string", "name": "protocol", "required": false}, {"type": "string", "name": "config", "required": false}, {"type": "string", "name": "test_set", "required": false}, {"type": "string", "name": "source", "required": false}, {"type": "string", "name": "model_kind", "required": false}, {"type": "string", "name": "not_applicable", "required": false}, {"type": "string", "name": "objective", "required": false}, {"type": "string", "name": "applies_to", "required": false}, {"type": "string", "name": "test_people", "required": false}, {"type": "string", "name": "pseudonym_key", "required": false}, {"type": "string", "name": "settings", "required": false}, {"type": "string", "name": "fixes", "required": false}, {"type": "string", "name": "test_targets", "required": false}, {"type": "string", "name": "model_citation", "required": false}, {"type": "boolean", "name": "deterministic", "required": true}, {"type": "boolean", "name": "floor_only", "required": true}, {"type": "boolean", "name": "at_chance", "required": true}, {"type": "boolean", "name": "core", "required": true}, {"type": "boolean", "name": "overlap", "required": true}, {"type": "double", "name": "sd", "required": false}, {"type": "double", "name": "n", "required": false}, {"type": "double", "name": "n_total_params", "required": false}, {"type": "double", "name": "n_trainable_params", "required": false}, {"type": "double", "name": "training_time_s", "required": false}, {"type": "double", "name": "peak_cpu_memory_mb", "required": false}, {"type": "long", "name": "start_time", "required": true}, {"type": "string", "name": "task_settings", "required": false}, {"type": "string", "name": "libraries", "required": false}]}','{"num_rows": 7, "num_elements": 266}');
CREATE TABLE endpoint_bindings (
	endpoint_id VARCHAR(36) NOT NULL, 
	resource_type VARCHAR(50) NOT NULL, 
	resource_id VARCHAR(255) NOT NULL, 
	created_at BIGINT NOT NULL, 
	created_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), display_name VARCHAR(255), 
	CONSTRAINT endpoint_bindings_pk PRIMARY KEY (endpoint_id, resource_type, resource_id), 
	CONSTRAINT fk_endpoint_bindings_endpoint_id FOREIGN KEY(endpoint_id) REFERENCES endpoints (endpoint_id) ON DELETE CASCADE
);
CREATE TABLE endpoint_model_mappings (
	mapping_id VARCHAR(36) NOT NULL, 
	endpoint_id VARCHAR(36) NOT NULL, 
	model_definition_id VARCHAR(36) NOT NULL, 
	weight FLOAT NOT NULL, 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, linkage_type VARCHAR(64) DEFAULT 'PRIMARY' NOT NULL, fallback_order INTEGER, 
	CONSTRAINT endpoint_model_mappings_pk PRIMARY KEY (mapping_id), 
	CONSTRAINT fk_endpoint_model_mappings_endpoint_id FOREIGN KEY(endpoint_id) REFERENCES endpoints (endpoint_id) ON DELETE CASCADE, 
	CONSTRAINT fk_endpoint_model_mappings_model_definition_id FOREIGN KEY(model_definition_id) REFERENCES model_definitions (model_definition_id)
);
CREATE TABLE endpoint_tags (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(5000), 
	endpoint_id VARCHAR(36) NOT NULL, 
	CONSTRAINT endpoint_tag_pk PRIMARY KEY ("key", endpoint_id), 
	CONSTRAINT fk_endpoint_tags_endpoint_id FOREIGN KEY(endpoint_id) REFERENCES endpoints (endpoint_id) ON DELETE CASCADE
);
CREATE TABLE "endpoints" (
	endpoint_id VARCHAR(36) NOT NULL, 
	name VARCHAR(255), 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	routing_strategy VARCHAR(64), 
	fallback_config_json TEXT, 
	experiment_id INTEGER, 
	usage_tracking BOOLEAN DEFAULT '0' NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT endpoints_pk PRIMARY KEY (endpoint_id), 
	CONSTRAINT fk_endpoints_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE SET NULL, 
	CONSTRAINT uq_endpoints_workspace_name UNIQUE (workspace, name)
);
CREATE TABLE entity_associations (
	association_id VARCHAR(36) NOT NULL, 
	source_type VARCHAR(36) NOT NULL, 
	source_id VARCHAR(36) NOT NULL, 
	destination_type VARCHAR(36) NOT NULL, 
	destination_id VARCHAR(36) NOT NULL, 
	created_time BIGINT, 
	CONSTRAINT entity_associations_pk PRIMARY KEY (source_type, source_id, destination_type, destination_id)
);
CREATE TABLE "evaluation_dataset_records" (
	dataset_record_id VARCHAR(36) NOT NULL, 
	dataset_id VARCHAR(36) NOT NULL, 
	inputs JSON NOT NULL, 
	expectations JSON, 
	tags JSON, 
	source JSON, 
	source_id VARCHAR(36), 
	source_type VARCHAR(255), 
	created_time BIGINT, 
	last_update_time BIGINT, 
	created_by VARCHAR(255), 
	last_updated_by VARCHAR(255), 
	input_hash VARCHAR(64) NOT NULL, outputs JSON, 
	CONSTRAINT evaluation_dataset_records_pk PRIMARY KEY (dataset_record_id), 
	CONSTRAINT fk_evaluation_dataset_records_dataset_id FOREIGN KEY(dataset_id) REFERENCES evaluation_datasets (dataset_id) ON DELETE CASCADE, 
	CONSTRAINT unique_dataset_input UNIQUE (dataset_id, input_hash)
);
CREATE TABLE evaluation_dataset_tags (
	dataset_id VARCHAR(36) NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value VARCHAR(5000), 
	CONSTRAINT evaluation_dataset_tags_pk PRIMARY KEY (dataset_id, "key"), 
	CONSTRAINT fk_evaluation_dataset_tags_dataset_id FOREIGN KEY(dataset_id) REFERENCES evaluation_datasets (dataset_id) ON DELETE CASCADE
);
CREATE TABLE "evaluation_datasets" (
	dataset_id VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	schema TEXT, 
	profile TEXT, 
	digest VARCHAR(64), 
	created_time BIGINT, 
	last_update_time BIGINT, 
	created_by VARCHAR(255), 
	last_updated_by VARCHAR(255), 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT evaluation_datasets_pk PRIMARY KEY (dataset_id)
);
CREATE TABLE "experiment_tags" (
	"key" VARCHAR(250) NOT NULL, 
	value TEXT, 
	experiment_id INTEGER NOT NULL, 
	CONSTRAINT experiment_tag_pk PRIMARY KEY ("key", experiment_id), 
	FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id)
);
INSERT INTO "experiment_tags" VALUES('mlflow.experimentKind','custom_model_development',1);
CREATE TABLE "experiments" (
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	artifact_location VARCHAR(256), 
	lifecycle_stage VARCHAR(32), 
	creation_time BIGINT, 
	last_update_time BIGINT, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT experiment_pk PRIMARY KEY (experiment_id), 
	CONSTRAINT experiments_lifecycle_stage CHECK (lifecycle_stage IN ('active', 'deleted')), 
	CONSTRAINT uq_experiments_workspace_name UNIQUE (workspace, name)
);
INSERT INTO "experiments" VALUES(0,'Default','file:///FOLDER/mlruns/0','active',1799062780852,1799062780852,'default');
INSERT INTO "experiments" VALUES(1,'cortally','file:///FOLDER/mlartifacts/134d6181d4f5','active',1799062780857,1799062780857,'default');
CREATE TABLE guardrail_configs (
	endpoint_id VARCHAR(36) NOT NULL, 
	guardrail_id VARCHAR(36) NOT NULL, 
	execution_order INTEGER, 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT guardrail_configs_pk PRIMARY KEY (endpoint_id, guardrail_id), 
	CONSTRAINT fk_guardrail_configs_endpoint_id FOREIGN KEY(endpoint_id) REFERENCES endpoints (endpoint_id) ON DELETE CASCADE, 
	CONSTRAINT fk_guardrail_configs_guardrail_id FOREIGN KEY(guardrail_id) REFERENCES guardrails (guardrail_id) ON DELETE CASCADE
);
CREATE TABLE guardrails (
	guardrail_id VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	scorer_id VARCHAR(36) NOT NULL, 
	scorer_version INTEGER NOT NULL, 
	stage VARCHAR(32) NOT NULL, 
	action VARCHAR(32) NOT NULL, 
	action_endpoint_id VARCHAR(36), 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT guardrails_pk PRIMARY KEY (guardrail_id), 
	CONSTRAINT fk_guardrails_scorer_version FOREIGN KEY(scorer_id, scorer_version) REFERENCES scorer_versions (scorer_id, scorer_version), 
	CONSTRAINT fk_guardrails_action_endpoint_id FOREIGN KEY(action_endpoint_id) REFERENCES endpoints (endpoint_id) ON DELETE SET NULL
);
CREATE TABLE input_tags (
	input_uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	value VARCHAR(500) NOT NULL, 
	CONSTRAINT input_tags_pk PRIMARY KEY (input_uuid, name)
);
INSERT INTO "input_tags" VALUES('e8f4b847ebb546498a9a704831436b4b','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('47bbf25dee8240e0a43fe50eeccafa5f','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('4d186e0d8cac471fb19323259a18b1e9','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('96f8cecaba9c482a9efb9d7cb9fdcccb','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('2bbe389deec141448bd0cf00323b965a','mlflow.data.context','training');
CREATE TABLE inputs (
	input_uuid VARCHAR(36) NOT NULL, 
	source_type VARCHAR(36) NOT NULL, 
	source_id VARCHAR(36) NOT NULL, 
	destination_type VARCHAR(36) NOT NULL, 
	destination_id VARCHAR(36) NOT NULL, step BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT inputs_pk PRIMARY KEY (source_type, source_id, destination_type, destination_id)
);
INSERT INTO "inputs" VALUES('e8f4b847ebb546498a9a704831436b4b','DATASET','6c4ddbf808e147eca1955555655796c7','RUN','162cf8aed75e41f1be58e61eff6cffb9',0);
INSERT INTO "inputs" VALUES('47bbf25dee8240e0a43fe50eeccafa5f','DATASET','6c4ddbf808e147eca1955555655796c7','RUN','b5b227c7e19a4cf1954381f9393d828b',0);
INSERT INTO "inputs" VALUES('4d186e0d8cac471fb19323259a18b1e9','DATASET','6c4ddbf808e147eca1955555655796c7','RUN','1122ea14904d48a3ba6fc8c22d14b058',0);
INSERT INTO "inputs" VALUES('96f8cecaba9c482a9efb9d7cb9fdcccb','DATASET','6c4ddbf808e147eca1955555655796c7','RUN','dd260052506b466e8a6ae931e53e2cdf',0);
INSERT INTO "inputs" VALUES('2bbe389deec141448bd0cf00323b965a','DATASET','6c4ddbf808e147eca1955555655796c7','RUN','2eab05c748bc4416944049c2008f9b82',0);
INSERT INTO "inputs" VALUES('3bdd97c4a9004904b75958edc4f6d4ba','DATASET','3a41adf1b36c410b95b025d5e1e74341','RUN','c329c0aa8b28452db3e15e074b16e4df',0);
INSERT INTO "inputs" VALUES('25a79dc793f54ae4a269247bcd4bfcc3','DATASET','81988fb47f9d4ac49545da606718902f','RUN','efe77682cf7e462c86e9c575e9e308fc',0);
CREATE TABLE issue_categories (
	issue_id VARCHAR(36) NOT NULL, 
	category_hash VARCHAR(64) NOT NULL, 
	category TEXT NOT NULL, 
	CONSTRAINT issue_categories_pk PRIMARY KEY (issue_id, category_hash), 
	CONSTRAINT fk_issue_categories_issue_id FOREIGN KEY(issue_id) REFERENCES issues (issue_id) ON DELETE CASCADE
);
CREATE TABLE issues (
	issue_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(250) NOT NULL, 
	description TEXT NOT NULL, 
	status VARCHAR(50) NOT NULL, 
	severity VARCHAR(50), 
	root_causes TEXT, 
	source_run_id VARCHAR(32), 
	categories TEXT, 
	created_timestamp BIGINT NOT NULL, 
	last_updated_timestamp BIGINT NOT NULL, 
	created_by VARCHAR(255), last_seen_timestamp BIGINT, last_updated_by VARCHAR(255), metadata TEXT, 
	CONSTRAINT issues_pk PRIMARY KEY (issue_id), 
	CONSTRAINT fk_issues_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE, 
	CONSTRAINT fk_issues_source_run_id FOREIGN KEY(source_run_id) REFERENCES runs (run_uuid) ON DELETE SET NULL
);
CREATE TABLE job_locks (
	lock_key VARCHAR(255) NOT NULL, 
	job_id VARCHAR(36) NOT NULL, 
	acquired_at BIGINT NOT NULL, 
	CONSTRAINT job_locks_pk PRIMARY KEY (lock_key), 
	CONSTRAINT fk_job_locks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE "jobs" (
	id VARCHAR(36) NOT NULL, 
	creation_time BIGINT NOT NULL, 
	job_name VARCHAR(500) NOT NULL, 
	params TEXT NOT NULL, 
	timeout FLOAT, 
	status INTEGER NOT NULL, 
	result TEXT, 
	retry_count INTEGER NOT NULL, 
	last_update_time BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, status_details JSON, creator VARCHAR(255), executor_backend VARCHAR(255), lease_expires_at BIGINT, status_message TEXT, progress JSON, progress_updated_at BIGINT, token_hash VARCHAR(64), scoped_permissions JSON, next_attempt_at BIGINT, 
	CONSTRAINT jobs_pk PRIMARY KEY (id)
);
CREATE TABLE label_schemas (
	schema_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(250) NOT NULL, 
	type VARCHAR(16) NOT NULL, 
	instruction TEXT, 
	enable_comment BOOLEAN DEFAULT '0' NOT NULL, 
	input_type VARCHAR(32) NOT NULL, 
	input_config TEXT NOT NULL, 
	created_by VARCHAR(255), 
	created_time BIGINT NOT NULL, 
	last_update_time BIGINT NOT NULL, 
	is_default BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT label_schemas_pk PRIMARY KEY (schema_id), 
	CONSTRAINT fk_label_schemas_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE, 
	CONSTRAINT uq_label_schemas_exp_name UNIQUE (experiment_id, name)
);
CREATE TABLE "latest_metrics" (
	"key" VARCHAR(250) NOT NULL, 
	value FLOAT NOT NULL, 
	timestamp BIGINT, 
	step BIGINT NOT NULL, 
	is_nan BOOLEAN NOT NULL, 
	run_uuid VARCHAR(32) NOT NULL, 
	CONSTRAINT latest_metric_pk PRIMARY KEY ("key", run_uuid), 
	FOREIGN KEY(run_uuid) REFERENCES runs (run_uuid), 
	CHECK (is_nan IN (0, 1))
);
INSERT INTO "latest_metrics" VALUES('val/bal_acc',0.8125,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/acc',0.8125,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/f1_score_micro',0.8125,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/f1_score_macro',8.05668016194331926271e-01,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/auroc',0.9375,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/auprc',9.45900974025974061731e-01,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/sensitivity',1.0,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/specificity',0.625,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val/loss',6.69912517070770263671e-01,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('train/loss',4.5800641179084777832e-01,1799062787093,2,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.6875,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/acc',0.6875,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.6875,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',6.76113360323886691816e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.85546875,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/auprc',8.6072085824803234999e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.875,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.5,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',8.05668016194331926271e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.9375,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',9.45900974025974061731e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',1.0,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.8125,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',8.05668016194331926271e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.9375,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',9.45900974025974061731e-01,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',1.0,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1799062787111,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('n_total_params',1202.0,1799062787116,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('n_trainable_params',1202.0,1799062787116,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('best_epoch',2.0,1799062787116,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.48473494700101582566e+00,1799062787116,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1076.27734375,1799062787116,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.59375,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/acc',0.59375,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.59375,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',5.90147783251231516921e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.64453125,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/auprc',6.53821505700085570111e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.5,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',6.86274509803921572981e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.71875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',7.52976190476190465616e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.75,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.6875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',6.86274509803921572981e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.71875,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',7.52976190476190465616e-01,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.75,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1799062787413,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.87641245000122580677e-01,1799062787418,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1079.046875,1799062787418,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/acc',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.9453125,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/auprc',9.50844027784165324312e-01,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',0.746031746031746,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.859375,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',0.878806956931957,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.75,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',0.746031746031746,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.859375,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',0.878806956931957,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.875,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1799062787543,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.45431509999980335123e-02,1799062787547,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1079.4140625,1799062787547,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',3.33333333333333314829e-01,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/auprc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/specificity',1.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',3.33333333333333314829e-01,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',1.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',3.33333333333333314829e-01,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',0.5,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',1.0,1799062787620,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('training_time_s',0.000686995000251045,1799062787623,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1079.421875,1799062787623,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.25,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/acc',0.25,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.25,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',2.47058823529411775155e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.20703125,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/auprc',3.69781461786495957433e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.1875,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.3125,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',3.76623376623376637795e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.25,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',4.04546321733821767629e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.125,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.75,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.4375,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',3.76623376623376637795e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.25,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',4.04546321733821767629e-01,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.125,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.75,1799062787707,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('n_total_params',1202.0,1799062787710,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('n_trainable_params',1202.0,1799062787710,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('training_time_s',8.94866599992383271455e-03,1799062787710,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1079.52734375,1799062787710,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.1875,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('p_first',0.02294,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('rank_high',3.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('mean_rank',3.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('iqm',0.1875,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('mean_score',0.59375,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('profile_area',0.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.59375,1799062789112,0,0,'2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.375,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('p_first',0.00784,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('rank_low',2.0,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('rank_high',3.0,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('mean_rank',2.0,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('iqm',0.375,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('mean_score',0.6875,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('profile_area',6.36690798693772125327e-02,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.6875,1799062789136,0,0,'01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.75,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('p_first',0.96922,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('rank_high',2.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('mean_rank',1.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('iqm',0.75,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('mean_score',0.875,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('profile_area',1.68404430389297171677e-01,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.875,1799062789162,0,0,'966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "latest_metrics" VALUES('mean_normalized/handcrafted',0.1875,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('tier/handcrafted',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('p_first/handcrafted',0.02294,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_low/handcrafted',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_high/handcrafted',3.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_rank/handcrafted',3.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('iqm/handcrafted',0.1875,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('profile_area/handcrafted',0.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized/eegnet',0.375,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('tier/eegnet',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('p_first/eegnet',0.00784,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_low/eegnet',2.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_high/eegnet',3.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_rank/eegnet',2.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('iqm/eegnet',0.375,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized/ridge',0.75,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('tier/ridge',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('p_first/ridge',0.96922,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_low/ridge',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('rank_high/ridge',2.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('mean_rank/ridge',1.0,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('iqm/ridge',0.75,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1799062789193,0,0,'c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "latest_metrics" VALUES('train/loss',0.5,1799062789434,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.75,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/acc',0.75,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.75,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',0.75,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.71875,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('test/auprc',7.47023809523809534383e-01,1799062789494,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('sd',0.05,1799062789647,0,0,'d10ce532ab5846e786ec42d4126db556');
INSERT INTO "latest_metrics" VALUES('n',3.0,1799062789647,0,0,'d10ce532ab5846e786ec42d4126db556');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.625,1799062789647,0,0,'d10ce532ab5846e786ec42d4126db556');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.3125,1799062789764,0,0,'162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.40625,1799062789822,0,0,'b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.125,1799062789881,0,0,'1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.5,1799062789924,0,0,'dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.75,1799062789982,0,0,'2eab05c748bc4416944049c2008f9b82');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.25,1799062790022,0,0,'1628d1599f3145239a179a3bebe45683');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.1875,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('mean_rank',5.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('iqm',0.1875,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('mean_score',0.59375,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('profile_area',0.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.59375,1799062791240,0,0,'3be1bc3643a241fdaff229de582713b5');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.25,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.1,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('mean_rank',4.0,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('iqm',0.25,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('mean_score',0.625,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('profile_area',2.22763947110592233635e-02,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.625,1799062791267,0,0,'d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.375,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('mean_rank',3.0,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('iqm',0.375,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('mean_score',0.6875,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('profile_area',6.36690798693772125327e-02,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.6875,1799062791299,0,0,'f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.5,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('mean_rank',2.0,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('iqm',0.5,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('mean_score',0.75,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('profile_area',1.0145764075855992492e-01,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.75,1799062791322,0,0,'e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.75,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('mean_rank',1.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('iqm',0.75,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('mean_score',0.875,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('profile_area',1.68404430389297171677e-01,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.875,1799062791341,0,0,'45c51aea90714107b704635bf721f388');
INSERT INTO "latest_metrics" VALUES('mean_normalized/handcrafted',0.1875,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('tier/handcrafted',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_low/handcrafted',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_high/handcrafted',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_rank/handcrafted',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('iqm/handcrafted',0.1875,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('profile_area/handcrafted',0.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized/paper _published_-274d51',0.25,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('tier/paper _published_-274d51',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_low/paper _published_-274d51',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_high/paper _published_-274d51',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_rank/paper _published_-274d51',4.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('iqm/paper _published_-274d51',0.25,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('profile_area/paper _published_-274d51',2.22763947110592233635e-02,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized/eegnet',0.375,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('tier/eegnet',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_low/eegnet',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_high/eegnet',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_rank/eegnet',3.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('iqm/eegnet',0.375,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized/own',0.5,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('tier/own',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_low/own',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_high/own',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_rank/own',2.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('iqm/own',0.5,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('profile_area/own',1.0145764075855992492e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized/ridge',0.75,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('tier/ridge',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_low/ridge',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('rank_high/ridge',5.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('mean_rank/ridge',1.0,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('iqm/ridge',0.75,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "latest_metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1799062791360,0,0,'efe77682cf7e462c86e9c575e9e308fc');
CREATE TABLE logged_model_metrics (
	model_id VARCHAR(36) NOT NULL, 
	metric_name VARCHAR(500) NOT NULL, 
	metric_timestamp_ms BIGINT NOT NULL, 
	metric_step BIGINT NOT NULL, 
	metric_value FLOAT, 
	experiment_id INTEGER NOT NULL, 
	run_id VARCHAR(32) NOT NULL, 
	dataset_uuid VARCHAR(36), 
	dataset_name VARCHAR(500), 
	dataset_digest VARCHAR(36), 
	CONSTRAINT logged_model_metrics_pk PRIMARY KEY (model_id, metric_name, metric_timestamp_ms, metric_step, run_id), 
	CONSTRAINT fk_logged_model_metrics_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CONSTRAINT fk_logged_model_metrics_model_id FOREIGN KEY(model_id) REFERENCES logged_models (model_id) ON DELETE CASCADE, 
	CONSTRAINT fk_logged_model_metrics_run_id FOREIGN KEY(run_id) REFERENCES runs (run_uuid) ON DELETE CASCADE
);
CREATE TABLE logged_model_params (
	model_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	param_key VARCHAR(255) NOT NULL, 
	param_value TEXT NOT NULL, 
	CONSTRAINT logged_model_params_pk PRIMARY KEY (model_id, param_key), 
	CONSTRAINT fk_logged_model_params_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CONSTRAINT fk_logged_model_params_model_id FOREIGN KEY(model_id) REFERENCES logged_models (model_id) ON DELETE CASCADE
);
CREATE TABLE logged_model_tags (
	model_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	tag_key VARCHAR(255) NOT NULL, 
	tag_value TEXT NOT NULL, 
	CONSTRAINT logged_model_tags_pk PRIMARY KEY (model_id, tag_key), 
	CONSTRAINT fk_logged_model_tags_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CONSTRAINT fk_logged_model_tags_model_id FOREIGN KEY(model_id) REFERENCES logged_models (model_id) ON DELETE CASCADE
);
CREATE TABLE logged_models (
	model_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(500) NOT NULL, 
	artifact_location VARCHAR(1000) NOT NULL, 
	creation_timestamp_ms BIGINT NOT NULL, 
	last_updated_timestamp_ms BIGINT NOT NULL, 
	status INTEGER NOT NULL, 
	lifecycle_stage VARCHAR(32), 
	model_type VARCHAR(500), 
	source_run_id VARCHAR(32), 
	status_message VARCHAR(1000), 
	CONSTRAINT logged_models_pk PRIMARY KEY (model_id), 
	CONSTRAINT logged_models_lifecycle_stage_check CHECK (lifecycle_stage IN ('active', 'deleted')), 
	CONSTRAINT fk_logged_models_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE
);
CREATE TABLE mcp_access_endpoints (
	id VARCHAR(36) NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	server_name VARCHAR(256) NOT NULL, 
	server_version VARCHAR(128), 
	server_alias VARCHAR(256), 
	url VARCHAR(2048) NOT NULL, 
	transport_type VARCHAR(32) DEFAULT 'streamable-http' NOT NULL, 
	created_by VARCHAR(256), 
	last_updated_by VARCHAR(256), 
	created_at BIGINT NOT NULL, 
	last_updated_at BIGINT NOT NULL, 
	CONSTRAINT mcp_access_endpoints_pk PRIMARY KEY (id), 
	CONSTRAINT mcp_access_endpoints_server_fkey FOREIGN KEY(workspace, server_name) REFERENCES mcp_servers (workspace, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE mcp_server_aliases (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	alias VARCHAR(256) NOT NULL, 
	version VARCHAR(128) NOT NULL, 
	CONSTRAINT mcp_server_aliases_pk PRIMARY KEY (workspace, name, alias), 
	CONSTRAINT mcp_server_aliases_server_fkey FOREIGN KEY(workspace, name) REFERENCES mcp_servers (workspace, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE mcp_server_tags (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(5000), 
	CONSTRAINT mcp_server_tags_pk PRIMARY KEY (workspace, name, "key"), 
	CONSTRAINT mcp_server_tags_server_fkey FOREIGN KEY(workspace, name) REFERENCES mcp_servers (workspace, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE mcp_server_version_tags (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	version VARCHAR(128) NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(5000), 
	CONSTRAINT mcp_server_version_tags_pk PRIMARY KEY (workspace, name, version, "key"), 
	CONSTRAINT mcp_server_version_tags_version_fkey FOREIGN KEY(workspace, name, version) REFERENCES mcp_server_versions (workspace, name, version) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE mcp_server_versions (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	version VARCHAR(128) NOT NULL, 
	version_major INTEGER NOT NULL, 
	version_minor INTEGER NOT NULL, 
	version_patch INTEGER NOT NULL, 
	version_prerelease_sort_key VARCHAR(512) NOT NULL, 
	server_json JSON NOT NULL, 
	status VARCHAR(20) DEFAULT 'draft' NOT NULL, 
	tools JSON, 
	source VARCHAR(512), 
	connect_options JSON, 
	created_by VARCHAR(256), 
	last_updated_by VARCHAR(256), 
	created_at BIGINT NOT NULL, 
	last_updated_at BIGINT NOT NULL, 
	CONSTRAINT mcp_server_versions_pk PRIMARY KEY (workspace, name, version), 
	CONSTRAINT mcp_server_versions_server_fkey FOREIGN KEY(workspace, name) REFERENCES mcp_servers (workspace, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE mcp_servers (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	display_name VARCHAR(256), 
	description TEXT, 
	icons JSON, 
	created_by VARCHAR(256), 
	last_updated_by VARCHAR(256), 
	created_at BIGINT NOT NULL, 
	last_updated_at BIGINT NOT NULL, 
	CONSTRAINT mcp_servers_pk PRIMARY KEY (workspace, name)
);
CREATE TABLE "metrics" (
	"key" VARCHAR(250) NOT NULL, 
	value FLOAT NOT NULL, 
	timestamp BIGINT NOT NULL, 
	run_uuid VARCHAR(32) NOT NULL, 
	step BIGINT DEFAULT '0' NOT NULL, 
	is_nan BOOLEAN DEFAULT '0' NOT NULL, 
	CONSTRAINT metric_pk PRIMARY KEY ("key", timestamp, step, run_uuid, value, is_nan), 
	FOREIGN KEY(run_uuid) REFERENCES runs (run_uuid), 
	CHECK (is_nan IN (0, 1))
);
INSERT INTO "metrics" VALUES('val/bal_acc',0.5,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/acc',0.5,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.5,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',3.33333333333333314829e-01,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/auroc',0.90625,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/auprc',9.18222402597402620472e-01,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/specificity',0.0,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/loss',6.82229191064834594726e-01,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('train/loss',7.334003448486328125e-01,1799062787025,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val/bal_acc',0.6875,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/acc',0.6875,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.6875,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',6.5367965367965363832e-01,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/auroc',0.9375,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/auprc',9.45900974025974061731e-01,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/specificity',0.375,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/loss',6.72555506229400634765e-01,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('train/loss',5.04195094108581542968e-01,1799062787060,'162cf8aed75e41f1be58e61eff6cffb9',1,0);
INSERT INTO "metrics" VALUES('val/bal_acc',0.8125,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/acc',0.8125,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.8125,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',8.05668016194331926271e-01,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/auroc',0.9375,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/auprc',9.45900974025974061731e-01,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/specificity',0.625,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('val/loss',6.69912517070770263671e-01,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('train/loss',4.5800641179084777832e-01,1799062787093,'162cf8aed75e41f1be58e61eff6cffb9',2,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.6875,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.6875,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.6875,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',6.76113360323886691816e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.85546875,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/auprc',8.6072085824803234999e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.875,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.5,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',8.05668016194331926271e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.9375,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',9.45900974025974061731e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',1.0,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.8125,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',8.05668016194331926271e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.9375,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',9.45900974025974061731e-01,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',1.0,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1799062787111,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('n_total_params',1202.0,1799062787116,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('n_trainable_params',1202.0,1799062787116,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('best_epoch',2.0,1799062787116,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.48473494700101582566e+00,1799062787116,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1076.27734375,1799062787116,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.59375,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.59375,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.59375,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',5.90147783251231516921e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.64453125,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/auprc',6.53821505700085570111e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.5,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',6.86274509803921572981e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.71875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',7.52976190476190465616e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.75,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.6875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',6.86274509803921572981e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.71875,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',7.52976190476190465616e-01,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.75,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1799062787413,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.87641245000122580677e-01,1799062787418,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1079.046875,1799062787418,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.9453125,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/auprc',9.50844027784165324312e-01,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',0.746031746031746,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.859375,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',0.878806956931957,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.75,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',0.746031746031746,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.859375,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',0.878806956931957,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.875,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1799062787543,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.45431509999980335123e-02,1799062787547,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1079.4140625,1799062787547,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',3.33333333333333314829e-01,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/auprc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/specificity',1.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',3.33333333333333314829e-01,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',1.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',3.33333333333333314829e-01,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',0.5,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',1.0,1799062787620,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('training_time_s',0.000686995000251045,1799062787623,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1079.421875,1799062787623,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.25,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.25,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.25,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',2.47058823529411775155e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.20703125,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/auprc',3.69781461786495957433e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.1875,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.3125,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',3.76623376623376637795e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.25,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',4.04546321733821767629e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.125,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.75,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.4375,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',3.76623376623376637795e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.25,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',4.04546321733821767629e-01,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.125,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.75,1799062787707,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('n_total_params',1202.0,1799062787710,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('n_trainable_params',1202.0,1799062787710,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('training_time_s',8.94866599992383271455e-03,1799062787710,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1079.52734375,1799062787710,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.1875,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('p_first',0.02294,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('rank_high',3.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('mean_rank',3.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('iqm',0.1875,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.59375,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('profile_area',0.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.59375,1799062789112,'2969c8eb0a3a470c857fe0855e8c60d3',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.375,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('p_first',0.00784,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('rank_low',2.0,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('rank_high',3.0,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('mean_rank',2.0,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('iqm',0.375,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.6875,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('profile_area',6.36690798693772125327e-02,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.6875,1799062789136,'01a1d10a8e8347c4bd477372d4295503',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.75,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('p_first',0.96922,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('rank_high',2.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('mean_rank',1.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('iqm',0.75,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.875,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.68404430389297171677e-01,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.875,1799062789162,'966b54eaa2f34bfcb4d54b81215c5801',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/handcrafted',0.1875,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('tier/handcrafted',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('p_first/handcrafted',0.02294,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_low/handcrafted',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_high/handcrafted',3.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_rank/handcrafted',3.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('iqm/handcrafted',0.1875,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('profile_area/handcrafted',0.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/eegnet',0.375,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('tier/eegnet',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('p_first/eegnet',0.00784,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_low/eegnet',2.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_high/eegnet',3.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_rank/eegnet',2.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('iqm/eegnet',0.375,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/ridge',0.75,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('tier/ridge',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('p_first/ridge',0.96922,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_low/ridge',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('rank_high/ridge',2.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('mean_rank/ridge',1.0,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('iqm/ridge',0.75,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1799062789193,'c329c0aa8b28452db3e15e074b16e4df',0,0);
INSERT INTO "metrics" VALUES('train/loss',0.5,1799062789434,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.75,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.75,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.75,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',0.75,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.71875,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('test/auprc',7.47023809523809534383e-01,1799062789494,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('sd',0.05,1799062789647,'d10ce532ab5846e786ec42d4126db556',0,0);
INSERT INTO "metrics" VALUES('n',3.0,1799062789647,'d10ce532ab5846e786ec42d4126db556',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.625,1799062789647,'d10ce532ab5846e786ec42d4126db556',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.3125,1799062789764,'162cf8aed75e41f1be58e61eff6cffb9',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.40625,1799062789822,'b5b227c7e19a4cf1954381f9393d828b',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.125,1799062789881,'1122ea14904d48a3ba6fc8c22d14b058',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.5,1799062789924,'dd260052506b466e8a6ae931e53e2cdf',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.75,1799062789982,'2eab05c748bc4416944049c2008f9b82',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.25,1799062790022,'1628d1599f3145239a179a3bebe45683',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.1875,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('mean_rank',5.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('iqm',0.1875,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.59375,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('profile_area',0.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.59375,1799062791240,'3be1bc3643a241fdaff229de582713b5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.25,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.1,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('mean_rank',4.0,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('iqm',0.25,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.625,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('profile_area',2.22763947110592233635e-02,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.625,1799062791267,'d57175075cff47f292b47a12f1b4ab8b',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.375,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('mean_rank',3.0,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('iqm',0.375,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.6875,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('profile_area',6.36690798693772125327e-02,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.6875,1799062791299,'f99fa30bf3014bf29c8eb287c3275765',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.5,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('mean_rank',2.0,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('iqm',0.5,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.75,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.0145764075855992492e-01,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.75,1799062791322,'e6e64b3aa24842f3b05e5ce041dce4d3',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.75,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('mean_rank',1.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('iqm',0.75,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.875,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.68404430389297171677e-01,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.875,1799062791341,'45c51aea90714107b704635bf721f388',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/handcrafted',0.1875,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('tier/handcrafted',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_low/handcrafted',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_high/handcrafted',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_rank/handcrafted',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('iqm/handcrafted',0.1875,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('profile_area/handcrafted',0.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/paper _published_-274d51',0.25,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('tier/paper _published_-274d51',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_low/paper _published_-274d51',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_high/paper _published_-274d51',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_rank/paper _published_-274d51',4.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('iqm/paper _published_-274d51',0.25,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('profile_area/paper _published_-274d51',2.22763947110592233635e-02,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/eegnet',0.375,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('tier/eegnet',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_low/eegnet',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_high/eegnet',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_rank/eegnet',3.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('iqm/eegnet',0.375,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/own',0.5,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('tier/own',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_low/own',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_high/own',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_rank/own',2.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('iqm/own',0.5,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('profile_area/own',1.0145764075855992492e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/ridge',0.75,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('tier/ridge',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_low/ridge',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('rank_high/ridge',5.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('mean_rank/ridge',1.0,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('iqm/ridge',0.75,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
INSERT INTO "metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1799062791360,'efe77682cf7e462c86e9c575e9e308fc',0,0);
CREATE TABLE "model_definitions" (
	model_definition_id VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	secret_id VARCHAR(36), 
	provider VARCHAR(64) NOT NULL, 
	model_name VARCHAR(256) NOT NULL, 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT model_definitions_pk PRIMARY KEY (model_definition_id), 
	CONSTRAINT fk_model_definitions_secret_id FOREIGN KEY(secret_id) REFERENCES secrets (secret_id) ON DELETE SET NULL, 
	CONSTRAINT uq_model_definitions_workspace_name UNIQUE (workspace, name)
);
CREATE TABLE "model_version_tags" (
	"key" VARCHAR(250) NOT NULL, 
	value TEXT, 
	name VARCHAR(256) NOT NULL, 
	version INTEGER NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT model_version_tag_pk PRIMARY KEY (workspace, "key", name, version), 
	CONSTRAINT fk_model_version_tags_model_versions FOREIGN KEY(workspace, name, version) REFERENCES model_versions (workspace, name, version) ON UPDATE CASCADE
);
CREATE TABLE "model_versions" (
	name VARCHAR(256) NOT NULL, 
	version INTEGER NOT NULL, 
	creation_time BIGINT, 
	last_updated_time BIGINT, 
	description VARCHAR(5000), 
	user_id VARCHAR(256), 
	current_stage VARCHAR(20), 
	source VARCHAR(500), 
	run_id VARCHAR(32), 
	status VARCHAR(20), 
	status_message VARCHAR(500), 
	run_link VARCHAR(500), 
	storage_location VARCHAR(500), 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT model_version_pk PRIMARY KEY (workspace, name, version), 
	CONSTRAINT fk_model_versions_registered_models FOREIGN KEY(workspace, name) REFERENCES registered_models (workspace, name) ON UPDATE CASCADE
);
CREATE TABLE online_scoring_configs (
	online_scoring_config_id VARCHAR(36) NOT NULL, 
	scorer_id VARCHAR(36) NOT NULL, 
	sample_rate FLOAT NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	filter_string TEXT, 
	CONSTRAINT online_scoring_config_pk PRIMARY KEY (online_scoring_config_id), 
	CONSTRAINT fk_online_scoring_configs_scorer_id FOREIGN KEY(scorer_id) REFERENCES scorers (scorer_id) ON DELETE CASCADE, 
	CONSTRAINT fk_online_scoring_configs_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id)
);
CREATE TABLE "params" (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(8000) NOT NULL, 
	run_uuid VARCHAR(32) NOT NULL, 
	CONSTRAINT param_pk PRIMARY KEY ("key", run_uuid), 
	FOREIGN KEY(run_uuid) REFERENCES runs (run_uuid)
);
INSERT INTO "params" VALUES('cortally.split','cross_subject','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.window_s','1.0','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.n_channels','2','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.n_train','32','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.n_test','32','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.lr','0.01','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.weight_decay','0.05','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.batch_size','8','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.max_epochs','3','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.patience','5','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.device','cpu','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.precision','float32','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "params" VALUES('cortally.split','cross_subject','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.window_s','1.0','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.n_channels','2','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.n_train','32','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.n_test','32','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.device','cpu','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "params" VALUES('cortally.split','cross_subject','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.window_s','1.0','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.n_channels','2','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.n_train','32','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.n_test','32','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.device','cpu','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "params" VALUES('cortally.split','cross_subject','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.window_s','1.0','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.n_channels','2','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.n_train','32','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.n_test','32','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.device','cpu','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "params" VALUES('cortally.split','cross_subject','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.window_s','1.0','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.n_channels','2','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.n_train','32','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.n_test','32','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.device','cpu','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "params" VALUES('cortally.rope','0.01','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.ties','average','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.alpha','0.05','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.n_bootstrap','10000','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.n_draws','50000','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.random_state','0','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.missing','raise','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.normalization','auto','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "params" VALUES('cortally.rope','0.01','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.ties','average','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.alpha','0.05','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.n_bootstrap','10000','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.n_draws','50000','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.random_state','0','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.missing','raise','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "params" VALUES('cortally.normalization','auto','efe77682cf7e462c86e9c575e9e308fc');
CREATE TABLE "registered_model_aliases" (
	alias VARCHAR(256) NOT NULL, 
	version INTEGER NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT registered_model_alias_pk PRIMARY KEY (workspace, name, alias), 
	CONSTRAINT fk_registered_model_aliases_registered_models FOREIGN KEY(workspace, name) REFERENCES registered_models (workspace, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE "registered_model_tags" (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(5000), 
	name VARCHAR(256) NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT registered_model_tag_pk PRIMARY KEY (workspace, "key", name), 
	CONSTRAINT fk_registered_model_tags_registered_models FOREIGN KEY(workspace, name) REFERENCES registered_models (workspace, name) ON UPDATE CASCADE
);
CREATE TABLE "registered_models" (
	name VARCHAR(256) NOT NULL, 
	creation_time BIGINT, 
	last_updated_time BIGINT, 
	description VARCHAR(5000), 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT registered_model_pk PRIMARY KEY (workspace, name)
);
CREATE TABLE review_queue_items (
	queue_id VARCHAR(36) NOT NULL, 
	item_type VARCHAR(16) NOT NULL, 
	item_id VARCHAR(50) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	completed_by VARCHAR(250), 
	completed_time_ms BIGINT, 
	creation_time_ms BIGINT NOT NULL, 
	last_update_time_ms BIGINT NOT NULL, 
	CONSTRAINT review_queue_items_pk PRIMARY KEY (queue_id, item_id), 
	CONSTRAINT fk_review_queue_items_queue_id FOREIGN KEY(queue_id) REFERENCES review_queues (queue_id) ON DELETE CASCADE
);
CREATE TABLE review_queue_label_schemas (
	queue_id VARCHAR(36) NOT NULL, 
	schema_id VARCHAR(36) NOT NULL, 
	CONSTRAINT review_queue_label_schemas_pk PRIMARY KEY (queue_id, schema_id), 
	CONSTRAINT fk_review_queue_label_schemas_queue_id FOREIGN KEY(queue_id) REFERENCES review_queues (queue_id) ON DELETE CASCADE
);
CREATE TABLE review_queue_users (
	queue_id VARCHAR(36) NOT NULL, 
	user_id VARCHAR(250) NOT NULL, 
	CONSTRAINT review_queue_users_pk PRIMARY KEY (queue_id, user_id), 
	CONSTRAINT fk_review_queue_users_queue_id FOREIGN KEY(queue_id) REFERENCES review_queues (queue_id) ON DELETE CASCADE
);
CREATE TABLE review_queues (
	queue_id VARCHAR(36) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	name VARCHAR(250) NOT NULL, 
	queue_type VARCHAR(16) NOT NULL, 
	created_by VARCHAR(255), 
	creation_time_ms BIGINT NOT NULL, 
	last_update_time_ms BIGINT NOT NULL, 
	name_key VARCHAR(250) NOT NULL, 
	CONSTRAINT review_queues_pk PRIMARY KEY (queue_id), 
	CONSTRAINT fk_review_queues_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE, 
	CONSTRAINT uq_review_queues_experiment_name_key UNIQUE (experiment_id, name_key)
);
CREATE TABLE "runs" (
	run_uuid VARCHAR(32) NOT NULL, 
	name VARCHAR(250), 
	source_type VARCHAR(20), 
	source_name VARCHAR(500), 
	entry_point_name VARCHAR(50), 
	user_id VARCHAR(256), 
	status VARCHAR(9), 
	start_time BIGINT, 
	end_time BIGINT, 
	source_version VARCHAR(50), 
	lifecycle_stage VARCHAR(20), 
	artifact_uri VARCHAR(200), 
	experiment_id INTEGER, deleted_time BIGINT, 
	CONSTRAINT run_pk PRIMARY KEY (run_uuid), 
	CONSTRAINT source_type CHECK (source_type IN ('NOTEBOOK', 'JOB', 'LOCAL', 'UNKNOWN', 'PROJECT')), 
	CONSTRAINT runs_lifecycle_stage CHECK (lifecycle_stage IN ('active', 'deleted')), 
	FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CHECK (status IN ('SCHEDULED', 'FAILED', 'FINISHED', 'RUNNING', 'KILLED'))
);
INSERT INTO "runs" VALUES('c329c0aa8b28452db3e15e074b16e4df','benchmark','UNKNOWN','','','someone','FINISHED',1799062785467,1799062789237,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/c329c0aa8b28452db3e15e074b16e4df/artifacts',1,NULL);
INSERT INTO "runs" VALUES('162cf8aed75e41f1be58e61eff6cffb9','eegnet simulated seed 33','UNKNOWN','','','someone','FINISHED',1799062785519,1799062787116,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/162cf8aed75e41f1be58e61eff6cffb9/artifacts',1,NULL);
INSERT INTO "runs" VALUES('b5b227c7e19a4cf1954381f9393d828b','handcrafted simulated seed 33','UNKNOWN','','','someone','FINISHED',1799062787177,1799062787418,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/b5b227c7e19a4cf1954381f9393d828b/artifacts',1,NULL);
INSERT INTO "runs" VALUES('1122ea14904d48a3ba6fc8c22d14b058','ridge simulated seed 33','UNKNOWN','','','someone','FINISHED',1799062787495,1799062787547,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/1122ea14904d48a3ba6fc8c22d14b058/artifacts',1,NULL);
INSERT INTO "runs" VALUES('dd260052506b466e8a6ae931e53e2cdf','dummy simulated seed 33','UNKNOWN','','','someone','FINISHED',1799062787596,1799062787623,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/dd260052506b466e8a6ae931e53e2cdf/artifacts',1,NULL);
INSERT INTO "runs" VALUES('2eab05c748bc4416944049c2008f9b82','chance simulated seed 33','UNKNOWN','','','someone','FINISHED',1799062787670,1799062787710,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/2eab05c748bc4416944049c2008f9b82/artifacts',1,NULL);
INSERT INTO "runs" VALUES('2969c8eb0a3a470c857fe0855e8c60d3','handcrafted','UNKNOWN','','','someone','FINISHED',1799062789102,1799062789118,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/2969c8eb0a3a470c857fe0855e8c60d3/artifacts',1,NULL);
INSERT INTO "runs" VALUES('01a1d10a8e8347c4bd477372d4295503','eegnet','UNKNOWN','','','someone','FINISHED',1799062789129,1799062789141,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/01a1d10a8e8347c4bd477372d4295503/artifacts',1,NULL);
INSERT INTO "runs" VALUES('966b54eaa2f34bfcb4d54b81215c5801','ridge','UNKNOWN','','','someone','FINISHED',1799062789146,1799062789175,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/966b54eaa2f34bfcb4d54b81215c5801/artifacts',1,NULL);
INSERT INTO "runs" VALUES('1628d1599f3145239a179a3bebe45683','own simulated seed 0','UNKNOWN','','','someone','FINISHED',1799062789396,1799062789497,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/1628d1599f3145239a179a3bebe45683/artifacts',1,NULL);
INSERT INTO "runs" VALUES('d10ce532ab5846e786ec42d4126db556','paper simulated','UNKNOWN','','','someone','FINISHED',1799062789638,1799062789662,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/d10ce532ab5846e786ec42d4126db556/artifacts',1,NULL);
INSERT INTO "runs" VALUES('efe77682cf7e462c86e9c575e9e308fc','benchmark','UNKNOWN','','','someone','FINISHED',1799062790390,1799062791389,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/efe77682cf7e462c86e9c575e9e308fc/artifacts',1,NULL);
INSERT INTO "runs" VALUES('3be1bc3643a241fdaff229de582713b5','handcrafted','UNKNOWN','','','someone','FINISHED',1799062791227,1799062791246,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/3be1bc3643a241fdaff229de582713b5/artifacts',1,NULL);
INSERT INTO "runs" VALUES('d57175075cff47f292b47a12f1b4ab8b','paper (published)','UNKNOWN','','','someone','FINISHED',1799062791251,1799062791283,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/d57175075cff47f292b47a12f1b4ab8b/artifacts',1,NULL);
INSERT INTO "runs" VALUES('f99fa30bf3014bf29c8eb287c3275765','eegnet','UNKNOWN','','','someone','FINISHED',1799062791289,1799062791308,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/f99fa30bf3014bf29c8eb287c3275765/artifacts',1,NULL);
INSERT INTO "runs" VALUES('e6e64b3aa24842f3b05e5ce041dce4d3','own','UNKNOWN','','','someone','FINISHED',1799062791312,1799062791327,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/e6e64b3aa24842f3b05e5ce041dce4d3/artifacts',1,NULL);
INSERT INTO "runs" VALUES('45c51aea90714107b704635bf721f388','ridge','UNKNOWN','','','someone','FINISHED',1799062791332,1799062791351,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/45c51aea90714107b704635bf721f388/artifacts',1,NULL);
CREATE TABLE scheduler_leases (
	lease_key VARCHAR(255) NOT NULL, 
	acquired_at BIGINT NOT NULL, 
	ttl_seconds INTEGER NOT NULL, 
	CONSTRAINT scheduler_leases_pk PRIMARY KEY (lease_key)
);
CREATE TABLE scorer_versions (
	scorer_id VARCHAR(36) NOT NULL, 
	scorer_version INTEGER NOT NULL, 
	serialized_scorer TEXT NOT NULL, 
	creation_time BIGINT, 
	CONSTRAINT scorer_version_pk PRIMARY KEY (scorer_id, scorer_version), 
	CONSTRAINT fk_scorer_versions_scorer_id FOREIGN KEY(scorer_id) REFERENCES scorers (scorer_id) ON DELETE CASCADE
);
CREATE TABLE scorers (
	experiment_id INTEGER NOT NULL, 
	scorer_name VARCHAR(256) NOT NULL, 
	scorer_id VARCHAR(36) NOT NULL, 
	CONSTRAINT scorer_pk PRIMARY KEY (scorer_id), 
	CONSTRAINT fk_scorers_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE
);
CREATE TABLE "secrets" (
	secret_id VARCHAR(36) NOT NULL, 
	secret_name VARCHAR(255) NOT NULL, 
	encrypted_value BLOB NOT NULL, 
	wrapped_dek BLOB NOT NULL, 
	kek_version INTEGER NOT NULL, 
	masked_value VARCHAR(500) NOT NULL, 
	provider VARCHAR(64), 
	auth_config TEXT, 
	description TEXT, 
	created_by VARCHAR(255), 
	created_at BIGINT NOT NULL, 
	last_updated_by VARCHAR(255), 
	last_updated_at BIGINT NOT NULL, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT secrets_pk PRIMARY KEY (secret_id), 
	CONSTRAINT uq_secrets_workspace_secret_name UNIQUE (workspace, secret_name)
);
CREATE TABLE skill_aliases (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	organization VARCHAR(64) DEFAULT '' NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	alias VARCHAR(256) NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT skill_aliases_pk PRIMARY KEY (workspace, organization, name, alias), 
	CONSTRAINT skill_aliases_skill_fkey FOREIGN KEY(workspace, organization, name) REFERENCES skills (workspace, organization, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE skill_tags (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	organization VARCHAR(64) DEFAULT '' NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value TEXT, 
	CONSTRAINT skill_tags_pk PRIMARY KEY (workspace, organization, name, "key"), 
	CONSTRAINT skill_tags_skill_fkey FOREIGN KEY(workspace, organization, name) REFERENCES skills (workspace, organization, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE skill_version_tags (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	organization VARCHAR(64) DEFAULT '' NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	version INTEGER NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value TEXT, 
	CONSTRAINT skill_version_tags_pk PRIMARY KEY (workspace, organization, name, version, "key"), 
	CONSTRAINT skill_version_tags_version_fkey FOREIGN KEY(workspace, organization, name, version) REFERENCES skill_versions (workspace, organization, name, version) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE skill_versions (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	organization VARCHAR(64) DEFAULT '' NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	version INTEGER NOT NULL, 
	source_type VARCHAR(20), 
	source VARCHAR(2048), 
	ref VARCHAR(2048), 
	subpath VARCHAR(2048), 
	digest VARCHAR(64), 
	status VARCHAR(20) DEFAULT 'active' NOT NULL, 
	created_by VARCHAR(256), 
	last_updated_by VARCHAR(256), 
	created_at BIGINT NOT NULL, 
	last_updated_at BIGINT NOT NULL, 
	CONSTRAINT skill_versions_pk PRIMARY KEY (workspace, organization, name, version), 
	CONSTRAINT skill_versions_skill_fkey FOREIGN KEY(workspace, organization, name) REFERENCES skills (workspace, organization, name) ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE skills (
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	organization VARCHAR(64) DEFAULT '' NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	description TEXT, 
	icons JSON, 
	search_text TEXT, 
	created_by VARCHAR(256), 
	last_updated_by VARCHAR(256), 
	created_at BIGINT NOT NULL, 
	last_updated_at BIGINT NOT NULL, 
	CONSTRAINT skills_pk PRIMARY KEY (workspace, organization, name)
);
CREATE TABLE span_metrics (
	trace_id VARCHAR(50) NOT NULL, 
	span_id VARCHAR(50) NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value FLOAT, 
	CONSTRAINT span_metrics_pk PRIMARY KEY (trace_id, span_id, "key"), 
	CONSTRAINT fk_span_metrics_span FOREIGN KEY(trace_id, span_id) REFERENCES spans (trace_id, span_id) ON DELETE CASCADE
);
CREATE TABLE "spans" (
	trace_id VARCHAR(50) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	span_id VARCHAR(50) NOT NULL, 
	parent_span_id VARCHAR(50), 
	name TEXT, 
	type VARCHAR(500), 
	status VARCHAR(50) NOT NULL, 
	start_time_unix_nano BIGINT NOT NULL, 
	end_time_unix_nano BIGINT, 
	duration_ns BIGINT GENERATED ALWAYS AS (end_time_unix_nano - start_time_unix_nano) STORED, 
	content TEXT NOT NULL, 
	input_cost FLOAT, 
	output_cost FLOAT, 
	total_cost FLOAT, 
	model_name VARCHAR(500), 
	model_provider VARCHAR(500), 
	CONSTRAINT spans_pk PRIMARY KEY (trace_id, span_id), 
	CONSTRAINT fk_spans_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CONSTRAINT fk_spans_trace_id FOREIGN KEY(trace_id) REFERENCES trace_info (request_id) ON DELETE CASCADE
);
CREATE TABLE sql_assessment_daily_rollups (
	id INTEGER NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	rollup_day DATE NOT NULL, 
	metric_name VARCHAR(250) NOT NULL, 
	grouping_set VARCHAR(50) NOT NULL, 
	sample_count BIGINT NOT NULL, 
	sum_value FLOAT, 
	min_value FLOAT, 
	max_value FLOAT, 
	CONSTRAINT sql_assessment_daily_rollups_pk PRIMARY KEY (id)
);
CREATE TABLE sql_span_cost_daily_rollups (
	id INTEGER NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	rollup_day DATE NOT NULL, 
	metric_name VARCHAR(250) NOT NULL, 
	grouping_set VARCHAR(50) NOT NULL, 
	model_name VARCHAR(500), 
	model_provider VARCHAR(500), 
	sample_count BIGINT NOT NULL, 
	sum_value FLOAT, 
	min_value FLOAT, 
	max_value FLOAT, 
	CONSTRAINT sql_span_cost_daily_rollups_pk PRIMARY KEY (id)
);
CREATE TABLE sql_trace_metric_daily_rollups (
	id INTEGER NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	rollup_day DATE NOT NULL, 
	metric_name VARCHAR(250) NOT NULL, 
	grouping_set VARCHAR(50) NOT NULL, 
	trace_status VARCHAR(50), 
	sample_count BIGINT NOT NULL, 
	sum_value FLOAT, 
	min_value FLOAT, 
	max_value FLOAT, 
	p50_value FLOAT, 
	p90_value FLOAT, 
	p99_value FLOAT, 
	CONSTRAINT sql_trace_metric_daily_rollups_pk PRIMARY KEY (id)
);
CREATE TABLE sql_trace_rollup_rebuild_queue (
	experiment_id INTEGER NOT NULL, 
	rollup_day DATE NOT NULL, 
	rollup_family VARCHAR(50) NOT NULL, 
	CONSTRAINT sql_trace_rollup_rebuild_queue_pk PRIMARY KEY (experiment_id, rollup_day, rollup_family)
);
CREATE TABLE "tags" (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(8000), 
	run_uuid VARCHAR(32) NOT NULL, 
	CONSTRAINT tag_pk PRIMARY KEY ("key", run_uuid), 
	FOREIGN KEY(run_uuid) REFERENCES runs (run_uuid)
);
INSERT INTO "tags" VALUES('mlflow.user','someone','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('cortally.schema','1','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('cortally.kind','benchmark','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('mlflow.runName','benchmark','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('mlflow.user','someone','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.schema','1','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.kind','train','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.task_settings','{"lr":0.01,"weight_decay":0.05,"batch_size":8,"max_epochs":3,"patience":5,"clip_norm":1.0,"warmup":0.1,"label_smoothing":0.0,"class_weights":false,"sampler":null,"loss_scale":1.0,"monitor":null,"max_hours_per_epoch":null,"precision":"auto","notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.model_hash','fb7c263247e2','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.fixes_known','18','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.model_citation','Lawhern et al. (2018). EEGNet: a compact convolutional neural network for EEG-based brain–computer interfaces. Journal of Neural Engineering 15(5):056013','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.objective','binary','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.applies_to','eeg meg binary multiclass multilabel regression retrieval','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.task','simulated','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.model','eegnet','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.seed','33','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.modality','eeg','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.model_kind','task_specific','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.fold','0','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.config','cb1a2b20758e97df3dc30750645f82afd957538dd0f580577ebb9b5092b2fea9','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.key','b17f9a05a68cd113a7c813e16c1854141693c4d0062605cdbd34f79aa2a9aec9','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.libraries','braindecode 1.8','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet simulated seed 33','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('mlflow.user','someone','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.schema','1','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.kind','train','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"long_filter":"refuse"}','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.settings','clamp=null','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.model_hash','adb962c9f80b','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.fixes_known','18','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.objective','binary','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.applies_to','eeg meg binary multiclass multilabel regression retrieval','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.task','simulated','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.seed','33','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.modality','eeg','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.fold','0','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.config','e70eb57769e62fd64086ef7ed70dee0f27c7ecc6b24134b166f8d400a10f6e11','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.key','43877531dfead6371e46d02b118542b097bb08a487ff10516c378326d90ac2c6','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.fixes','fit-order','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.libraries','pyriemann 0.12, scikit-learn 1.9','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.deterministic','true','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted simulated seed 33','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.at_chance','true','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('mlflow.note.content','This run did not beat chance: its balanced accuracy is 0.594, and shuffled labels reach 0.656 one time in 20. Check the labels, the window and the band. This model''s features may also not hold the signal.','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('mlflow.user','someone','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.schema','1','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.kind','train','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.model_hash','9e892a25db36','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.fixes_known','18','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.objective','binary','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.task','simulated','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.model','ridge','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.seed','33','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.modality','eeg','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.fold','0','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.config','256dc8fe0f08f903f52933094e0b742454cb823c87cfb46d70d0f7eb15bc2571','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.key','ea86d733315de018d971252681aa8270eef69c552eeea841a77ca32d65b6b607','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.libraries','scikit-learn 1.9','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.deterministic','true','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('mlflow.runName','ridge simulated seed 33','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('mlflow.user','someone','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.schema','1','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.kind','train','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.model_hash','9b35a7fa3a9a','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.fixes_known','18','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.objective','binary','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.task','simulated','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.model','dummy','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.seed','33','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.modality','eeg','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.fold','0','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.config','3cf45a2632661637a53dfdb7b1ab41df756407e1bc3ab839feb390c53d916767','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.key','5a8fb57ca0266bee43405f3c0d9095671a784098b469f58c3b7c4e7ff0a67b47','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.libraries','none','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.deterministic','true','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.floor_only','true','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('mlflow.runName','dummy simulated seed 33','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('mlflow.user','someone','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.schema','1','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.kind','train','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.model_hash','0fa457247118','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.fixes_known','18','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.objective','binary','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.task','simulated','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.model','chance','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.seed','33','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.modality','eeg','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.fold','0','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.config','42abf0de82cdc022763cdd4a5f500fd61094aa393c74747853a21780326e049e','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.key','9bcfa78e13c5051d54a1b62339e4a8f6487a375494386638103589406d13adb6','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.libraries','braindecode 1.8','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.floor_only','true','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('mlflow.runName','chance simulated seed 33','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('mlflow.user','someone','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('cortally.schema','1','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('cortally.kind','summary','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted','2969c8eb0a3a470c857fe0855e8c60d3');
INSERT INTO "tags" VALUES('mlflow.user','someone','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('cortally.schema','1','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('cortally.kind','summary','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('cortally.model','eegnet','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet','01a1d10a8e8347c4bd477372d4295503');
INSERT INTO "tags" VALUES('mlflow.user','someone','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('cortally.schema','1','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('cortally.kind','summary','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('mlflow.parentRunId','c329c0aa8b28452db3e15e074b16e4df','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('cortally.model','ridge','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('mlflow.runName','ridge','966b54eaa2f34bfcb4d54b81215c5801');
INSERT INTO "tags" VALUES('mlflow.note.content','These data cannot separate ridge and handcrafted. ridge leads handcrafted by 0.562 (95% interval -0.154 to 1.279). The interval holds for later trials of the same people, with the models as they were trained here.

| model&emsp;&emsp;&emsp;&emsp; | mean_normalized&emsp; | mean_normalized_low&emsp; | mean_normalized_high&emsp; | tier&emsp; | p_first&emsp; | mean_score&emsp; | mean_rank&emsp; | n_runs&emsp; | settings&emsp;&emsp; |
| --- | --: | --: | --: | --: | --: | --: | --: | --: | --- |
| ridge | 0.750 | 0.530 | 0.970 | 1 | 0.969 | 0.875 | 1.000 | 1 |  |
| eegnet | 0.375 | -0.015 | 0.765 | 1 | 0.008 | 0.688 | 2.000 | 1 |  |
| handcrafted | 0.188 | -0.278 | 0.653 | 1 | 0.023 | 0.594 | 3.000 | 1 | clamp=null |

- Not above chance: handcrafted in 1 of 1 run.

`inputs.json` lists every score that was read. This filter finds these runs:

`` attributes.run_id IN (''2eab05c748bc4416944049c2008f9b82'', ''dd260052506b466e8a6ae931e53e2cdf'', ''162cf8aed75e41f1be58e61eff6cffb9'', ''b5b227c7e19a4cf1954381f9393d828b'', ''1122ea14904d48a3ba6fc8c22d14b058'') ``','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('cortally.inputs','inputs.json','c329c0aa8b28452db3e15e074b16e4df');
INSERT INTO "tags" VALUES('mlflow.user','someone','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.schema','1','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.kind','train','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.task','simulated','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.model','own','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.seed','0','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('mlflow.runName','own simulated seed 0','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.test_order','3200b9c544453084','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.test_people','551f2a23461b516e','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.test_targets','32:00409fb2a70ec122','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.loop','d9b4291956b8','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.pseudonym_key','b711756b','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('mlflow.user','someone','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.schema','1','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.kind','import','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.model','paper','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.task','simulated','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.source','published','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.key','71346aa277a0c6a4e18f918ff6811f5bb2c46ee9c9f0b75e77479118cd2974ed','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.imported_from','file published.csv #52bdbf72','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('mlflow.runName','paper simulated','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','d10ce532ab5846e786ec42d4126db556');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','162cf8aed75e41f1be58e61eff6cffb9');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','b5b227c7e19a4cf1954381f9393d828b');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','1122ea14904d48a3ba6fc8c22d14b058');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','dd260052506b466e8a6ae931e53e2cdf');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','2eab05c748bc4416944049c2008f9b82');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','1628d1599f3145239a179a3bebe45683');
INSERT INTO "tags" VALUES('mlflow.user','someone','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "tags" VALUES('cortally.schema','1','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "tags" VALUES('cortally.kind','benchmark','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "tags" VALUES('mlflow.runName','benchmark','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "tags" VALUES('mlflow.user','someone','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('cortally.schema','1','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('cortally.kind','summary','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('mlflow.parentRunId','efe77682cf7e462c86e9c575e9e308fc','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('cortally.source','local','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted','3be1bc3643a241fdaff229de582713b5');
INSERT INTO "tags" VALUES('mlflow.user','someone','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('cortally.schema','1','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('cortally.kind','summary','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('mlflow.parentRunId','efe77682cf7e462c86e9c575e9e308fc','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('cortally.model','paper (published)','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('cortally.source','published, unchecked','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('mlflow.runName','paper (published)','d57175075cff47f292b47a12f1b4ab8b');
INSERT INTO "tags" VALUES('mlflow.user','someone','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('cortally.schema','1','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('cortally.kind','summary','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('mlflow.parentRunId','efe77682cf7e462c86e9c575e9e308fc','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('cortally.model','eegnet','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('cortally.source','local','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet','f99fa30bf3014bf29c8eb287c3275765');
INSERT INTO "tags" VALUES('mlflow.user','someone','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('cortally.schema','1','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('cortally.kind','summary','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('mlflow.parentRunId','efe77682cf7e462c86e9c575e9e308fc','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('cortally.model','own','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('cortally.source','local','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('mlflow.runName','own','e6e64b3aa24842f3b05e5ce041dce4d3');
INSERT INTO "tags" VALUES('mlflow.user','someone','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('cortally.schema','1','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('cortally.kind','summary','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('mlflow.parentRunId','efe77682cf7e462c86e9c575e9e308fc','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('cortally.model','ridge','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('cortally.source','local','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('mlflow.runName','ridge','45c51aea90714107b704635bf721f388');
INSERT INTO "tags" VALUES('mlflow.note.content','These data cannot separate ridge, own, eegnet and 2 more. ridge leads own by 0.250, with an unknown error. For an interval, log the predictions of own, paper (published) on simulated with their subjects, named as the other models'' are.

| model&emsp;&emsp;&emsp;&emsp;&emsp;&emsp;&emsp; | mean_normalized&emsp; | mean_normalized_low&emsp; | mean_normalized_high&emsp; | tier&emsp; | mean_score&emsp; | mean_rank&emsp; | n_runs&emsp; | source&emsp;&emsp;&emsp;&emsp;&emsp;&emsp;&emsp;&emsp; | settings&emsp;&emsp; |
| --- | --: | --: | --: | --: | --: | --: | --: | --- | --- |
| ridge | 0.750 | 0.530 | 0.970 | 1 | 0.875 | 1.000 | 1 | local |  |
| own | 0.500 |  |  | 1 | 0.750 | 2.000 | 1 | local |  |
| eegnet | 0.375 | -0.015 | 0.765 | 1 | 0.688 | 3.000 | 1 | local |  |
| paper (published) | 0.250 |  |  | 1 | 0.625 | 4.000 | 1 | published, unchecked |  |
| handcrafted | 0.188 | -0.278 | 0.653 | 1 | 0.594 | 5.000 | 1 | local | clamp=null |

- Models marked (published) have published scores, which cortally has not checked.
- Used as the floor, and ranked only if named: chance, dummy.
- The scores of own, paper (published) record no protocol, so it is unchecked that they share the others'' data and split.
- The scores of paper (published) are means without their seeds'' scores. Each counts as one run, and gives no interval over seeds.
- Left out calibration. No model has both a local and a published score on one dataset, so nothing shows that the local pipeline matches the published one. Run dummy, handcrafted or eegnet.
- Left out, without training_time_s on every dataset: own, paper (published).
- Not above chance: handcrafted in 1 of 1 run.

`inputs.json` lists every score that was read. This filter finds these runs:

`` attributes.run_id IN (''2eab05c748bc4416944049c2008f9b82'', ''dd260052506b466e8a6ae931e53e2cdf'', ''162cf8aed75e41f1be58e61eff6cffb9'', ''b5b227c7e19a4cf1954381f9393d828b'', ''1628d1599f3145239a179a3bebe45683'', ''d10ce532ab5846e786ec42d4126db556'', ''1122ea14904d48a3ba6fc8c22d14b058'') ``','efe77682cf7e462c86e9c575e9e308fc');
INSERT INTO "tags" VALUES('cortally.inputs','inputs.json','efe77682cf7e462c86e9c575e9e308fc');
CREATE TABLE "trace_info" (
	request_id VARCHAR(50) NOT NULL, 
	experiment_id INTEGER NOT NULL, 
	timestamp_ms BIGINT NOT NULL, 
	execution_time_ms BIGINT, 
	status VARCHAR(50) NOT NULL, 
	client_request_id VARCHAR(50), 
	request_preview VARCHAR(1000), 
	response_preview VARCHAR(1000), 
	db_payload_generation INTEGER DEFAULT '0' NOT NULL, trace_name VARCHAR(4096), session_id VARCHAR(250), input_tokens BIGINT, output_tokens BIGINT, total_tokens BIGINT, cache_read_input_tokens BIGINT, cache_creation_input_tokens BIGINT, cache_creation_input_tokens_above_1hr BIGINT, input_cost FLOAT, output_cost FLOAT, total_cost FLOAT, 
	CONSTRAINT trace_info_pk PRIMARY KEY (request_id), 
	CONSTRAINT fk_trace_info_experiment_id FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id) ON DELETE CASCADE
);
CREATE TABLE trace_metrics (
	request_id VARCHAR(50) NOT NULL, 
	"key" VARCHAR(250) NOT NULL, 
	value FLOAT, 
	CONSTRAINT trace_metrics_pk PRIMARY KEY (request_id, "key"), 
	CONSTRAINT fk_trace_metrics_request_id FOREIGN KEY(request_id) REFERENCES trace_info (request_id) ON DELETE CASCADE
);
CREATE TABLE "trace_request_metadata" (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(8000), 
	request_id VARCHAR(50) NOT NULL, 
	CONSTRAINT trace_request_metadata_pk PRIMARY KEY ("key", request_id), 
	CONSTRAINT fk_trace_request_metadata_request_id FOREIGN KEY(request_id) REFERENCES trace_info (request_id) ON DELETE CASCADE
);
CREATE TABLE "trace_tags" (
	"key" VARCHAR(250) NOT NULL, 
	value VARCHAR(8000), 
	request_id VARCHAR(50) NOT NULL, 
	CONSTRAINT trace_tag_pk PRIMARY KEY ("key", request_id), 
	CONSTRAINT fk_trace_tags_request_id FOREIGN KEY(request_id) REFERENCES trace_info (request_id) ON DELETE CASCADE
);
CREATE TABLE webhook_events (
	webhook_id VARCHAR(256) NOT NULL, 
	entity VARCHAR(50) NOT NULL, 
	action VARCHAR(50) NOT NULL, 
	CONSTRAINT webhook_event_pk PRIMARY KEY (webhook_id, entity, action), 
	FOREIGN KEY(webhook_id) REFERENCES webhooks (webhook_id) ON DELETE cascade
);
CREATE TABLE "webhooks" (
	webhook_id VARCHAR(256) NOT NULL, 
	name VARCHAR(256) NOT NULL, 
	description VARCHAR(1000), 
	url VARCHAR(500) NOT NULL, 
	status VARCHAR(20) DEFAULT 'ACTIVE' NOT NULL, 
	secret VARCHAR(1000), 
	creation_timestamp BIGINT, 
	last_updated_timestamp BIGINT, 
	deleted_timestamp BIGINT, 
	workspace VARCHAR(63) DEFAULT 'default' NOT NULL, 
	CONSTRAINT webhook_pk PRIMARY KEY (webhook_id)
);
CREATE TABLE workspaces (
	name VARCHAR(63) NOT NULL, 
	description TEXT, 
	default_artifact_root TEXT, trace_archival_location TEXT, trace_archival_retention VARCHAR(32), 
	CONSTRAINT workspaces_pk PRIMARY KEY (name)
);
INSERT INTO "workspaces" VALUES('default','Default workspace for legacy resources',NULL,NULL,NULL);
CREATE INDEX index_metrics_run_uuid ON metrics (run_uuid);
CREATE INDEX index_latest_metrics_run_uuid ON latest_metrics (run_uuid);
CREATE INDEX index_inputs_input_uuid ON inputs (input_uuid);
CREATE INDEX index_inputs_destination_type_destination_id_source_type ON inputs (destination_type, destination_id, source_type);
CREATE INDEX index_params_run_uuid ON params (run_uuid);
CREATE INDEX index_trace_tags_request_id ON trace_tags (request_id);
CREATE INDEX index_trace_request_metadata_request_id ON trace_request_metadata (request_id);
CREATE INDEX index_tags_run_uuid ON tags (run_uuid);
CREATE INDEX index_datasets_dataset_uuid ON datasets (dataset_uuid);
CREATE INDEX index_datasets_experiment_id_dataset_source_type ON datasets (experiment_id, dataset_source_type);
CREATE INDEX index_logged_model_metrics_model_id ON logged_model_metrics (model_id);
CREATE INDEX index_entity_associations_association_id ON entity_associations (association_id);
CREATE INDEX index_entity_associations_reverse_lookup ON entity_associations (destination_type, destination_id, source_type, source_id);
CREATE INDEX idx_webhook_events_entity ON webhook_events (entity);
CREATE INDEX idx_webhook_events_action ON webhook_events (action);
CREATE INDEX idx_webhook_events_entity_action ON webhook_events (entity, action);
CREATE UNIQUE INDEX index_scorers_experiment_id_scorer_name ON scorers (experiment_id, scorer_name);
CREATE INDEX index_scorer_versions_scorer_id ON scorer_versions (scorer_id);
CREATE INDEX index_evaluation_dataset_tags_dataset_id ON evaluation_dataset_tags (dataset_id);
CREATE INDEX index_evaluation_dataset_records_dataset_id ON evaluation_dataset_records (dataset_id);
CREATE INDEX index_endpoint_model_mappings_endpoint_id ON endpoint_model_mappings (endpoint_id);
CREATE INDEX index_endpoint_model_mappings_model_definition_id ON endpoint_model_mappings (model_definition_id);
CREATE INDEX index_endpoint_tags_endpoint_id ON endpoint_tags (endpoint_id);
CREATE INDEX index_trace_metrics_request_id ON trace_metrics (request_id);
CREATE UNIQUE INDEX unique_endpoint_model_linkage_mapping ON endpoint_model_mappings (endpoint_id, model_definition_id, linkage_type);
CREATE INDEX index_span_metrics_trace_id_span_id ON span_metrics (trace_id, span_id);
CREATE INDEX index_evaluation_datasets_name ON evaluation_datasets (name);
CREATE INDEX index_evaluation_datasets_created_time ON evaluation_datasets (created_time);
CREATE INDEX idx_webhooks_name ON webhooks (name);
CREATE INDEX idx_webhooks_status ON webhooks (status);
CREATE TRIGGER prevent_secrets_aad_mutation
BEFORE UPDATE ON secrets
FOR EACH ROW
WHEN OLD.secret_id != NEW.secret_id OR OLD.secret_name != NEW.secret_name
BEGIN
    SELECT RAISE(ABORT, 'secret_id and secret_name are immutable (used as AAD in encryption)');
END;
CREATE INDEX index_model_definitions_secret_id ON model_definitions (secret_id);
CREATE INDEX index_model_definitions_provider ON model_definitions (provider);
CREATE INDEX index_jobs_name_status_creation_time ON jobs (job_name, workspace, status, creation_time);
CREATE INDEX idx_experiments_workspace ON experiments (workspace);
CREATE INDEX idx_registered_models_workspace ON registered_models (workspace);
CREATE INDEX idx_experiments_workspace_creation_time ON experiments (workspace, creation_time);
CREATE INDEX idx_evaluation_datasets_workspace ON evaluation_datasets (workspace);
CREATE INDEX idx_webhooks_workspace ON webhooks (workspace);
CREATE INDEX idx_secrets_workspace ON secrets (workspace);
CREATE INDEX idx_endpoints_workspace ON endpoints (workspace);
CREATE INDEX idx_model_definitions_workspace ON model_definitions (workspace);
CREATE INDEX idx_budget_policies_workspace ON budget_policies (workspace);
CREATE INDEX index_issues_experiment_id ON issues (experiment_id);
CREATE INDEX index_issues_source_run_id ON issues (source_run_id);
CREATE INDEX index_issues_status ON issues (status);
CREATE INDEX index_metrics_run_uuid_key_step ON metrics (run_uuid, "key", step);
CREATE INDEX idx_guardrails_workspace ON guardrails (workspace);
CREATE INDEX idx_guardrails_scorer ON guardrails (scorer_id, scorer_version);
CREATE INDEX idx_guardrail_configs_endpoint_id ON guardrail_configs (endpoint_id);
CREATE INDEX idx_guardrail_configs_guardrail_id ON guardrail_configs (guardrail_id);
CREATE INDEX idx_model_version_tags_workspace_name_version ON model_version_tags (workspace, name, version);
CREATE INDEX idx_registered_model_tags_workspace_name ON registered_model_tags (workspace, name);
CREATE INDEX index_label_schemas_experiment_id ON label_schemas (experiment_id);
CREATE INDEX index_review_queues_experiment_id ON review_queues (experiment_id);
CREATE INDEX index_review_queue_users_user_id ON review_queue_users (user_id);
CREATE INDEX index_review_queue_items_queue_id_status ON review_queue_items (queue_id, status);
CREATE INDEX index_review_queue_items_item_id ON review_queue_items (item_id);
CREATE INDEX index_review_queue_label_schemas_schema_id ON review_queue_label_schemas (schema_id);
CREATE INDEX idx_mcp_server_versions_latest ON mcp_server_versions (workspace, name, status, version_major DESC, version_minor DESC, version_patch DESC);
CREATE INDEX ix_mcp_access_endpoints_server_name ON mcp_access_endpoints (workspace, server_name);
CREATE INDEX ix_mcp_access_endpoints_version ON mcp_access_endpoints (workspace, server_name, server_version);
CREATE INDEX ix_mcp_access_endpoints_alias ON mcp_access_endpoints (workspace, server_name, server_alias);
CREATE INDEX idx_budget_policies_target_value ON budget_policies (target_value);
CREATE INDEX index_trace_info_experiment_id_timestamp_ms ON trace_info (experiment_id, timestamp_ms);
CREATE INDEX index_trace_info_timestamp_ms_request_id ON trace_info (timestamp_ms, request_id);
CREATE INDEX index_assessments_last_updated_timestamp ON assessments (last_updated_timestamp);
CREATE INDEX index_assessments_assessment_type ON assessments (assessment_type);
CREATE INDEX index_assessments_run_id_created_timestamp ON assessments (run_id, created_timestamp);
CREATE INDEX index_assessments_trace_id_created_timestamp ON assessments (trace_id, created_timestamp);
CREATE INDEX index_spans_experiment_id_duration ON spans (experiment_id, duration_ns);
CREATE INDEX index_spans_experiment_id_type_status ON spans (experiment_id, type, status);
CREATE INDEX index_spans_experiment_id_status_type ON spans (experiment_id, status, type);
CREATE INDEX index_spans_experiment_id_start_time ON spans (experiment_id, start_time_unix_nano);
CREATE INDEX index_trace_info_experiment_id_session_id ON trace_info (experiment_id, session_id);
CREATE INDEX idx_trace_rollups_lookup ON sql_trace_metric_daily_rollups (experiment_id, rollup_day, metric_name, grouping_set, trace_status);
CREATE INDEX idx_span_cost_rollups_lookup ON sql_span_cost_daily_rollups (experiment_id, rollup_day, metric_name, grouping_set, model_name, model_provider);
CREATE INDEX idx_assessment_rollups_lookup ON sql_assessment_daily_rollups (experiment_id, rollup_day, metric_name, grouping_set);
CREATE INDEX idx_spans_cost_trace_time_cover ON spans (trace_id, start_time_unix_nano);
CREATE INDEX idx_spans_cost_exp_time_cover ON spans (experiment_id, start_time_unix_nano);
CREATE INDEX idx_assessments_exp_trace_ts ON assessments (experiment_id, trace_timestamp_ms);
CREATE INDEX idx_assessments_exp_trace_ts_name ON assessments (experiment_id, trace_timestamp_ms, name);
CREATE INDEX idx_assessments_exp_name_valid ON assessments (experiment_id, name, valid);
CREATE INDEX index_job_locks_job_id ON job_locks (job_id);
CREATE INDEX index_jobs_status_lease_expires_at ON jobs (status, lease_expires_at);
CREATE INDEX ix_skill_versions_latest_lookup ON skill_versions (workspace, organization, name, status, version);
CREATE INDEX ix_skill_versions_digest ON skill_versions (workspace, organization, name, digest);
CREATE INDEX index_issues_experiment_last_seen ON issues (experiment_id, last_seen_timestamp);
CREATE INDEX index_issues_experiment_updated ON issues (experiment_id, last_updated_timestamp);
CREATE INDEX index_issue_categories_hash ON issue_categories (category_hash);
COMMIT;
