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
INSERT INTO "datasets" VALUES('303934b17aae4183b17ece6efdb6a8d0',1,'simulated','9d88b87d39f25250ad1cce01306dd491ed62','code','{"tags": {"task": "simulated"}}',NULL,NULL);
INSERT INTO "datasets" VALUES('5ffc0c96820c4490bdd84516b882fb48',1,'scores','9f53da3fc25b15b4ab09cc56eeac1af4db5d','code','{"tags": {}}','{"mlflow_colspec": [{"type": "string", "name": "model", "required": true}, {"type": "string", "name": "task", "required": true}, {"type": "string", "name": "dataset", "required": true}, {"type": "string", "name": "metric", "required": true}, {"type": "double", "name": "score", "required": true}, {"type": "long", "name": "seed", "required": true}, {"type": "string", "name": "run_id", "required": true}, {"type": "long", "name": "fold", "required": true}, {"type": "double", "name": "train_fraction", "required": true}, {"type": "string", "name": "modality", "required": true}, {"type": "string", "name": "protocol", "required": true}, {"type": "string", "name": "config", "required": true}, {"type": "string", "name": "test_set", "required": true}, {"type": "string", "name": "model_kind", "required": true}, {"type": "string", "name": "not_applicable", "required": true}, {"type": "string", "name": "objective", "required": true}, {"type": "string", "name": "applies_to", "required": false}, {"type": "string", "name": "settings", "required": false}, {"type": "string", "name": "model_citation", "required": false}, {"type": "boolean", "name": "deterministic", "required": true}, {"type": "boolean", "name": "floor_only", "required": true}, {"type": "boolean", "name": "at_chance", "required": true}, {"type": "boolean", "name": "core", "required": true}, {"type": "boolean", "name": "overlap", "required": true}, {"type": "double", "name": "n_total_params", "required": false}, {"type": "double", "name": "n_trainable_params", "required": false}, {"type": "double", "name": "training_time_s", "required": true}, {"type": "double", "name": "peak_cpu_memory_mb", "required": true}, {"type": "long", "name": "start_time", "required": true}, {"type": "string", "name": "task_settings", "required": true}, {"type": "string", "name": "libraries", "required": true}]}','{"num_rows": 5, "num_elements": 155}');
INSERT INTO "datasets" VALUES('585fc620eb5b4c619643be149e3635c0',1,'scores','e974d77a43a804877b3f054045b61199cad0','code','{"tags": {}}','{"mlflow_colspec": [{"type": "string", "name": "model", "required": true}, {"type": "string", "name": "task", "required": true}, {"type": "string", "name": "dataset", "required": true}, {"type": "string", "name": "metric", "required": true}, {"type": "double", "name": "score", "required": true}, {"type": "long", "name": "seed", "required": false}, {"type": "string", "name": "run_id", "required": true}, {"type": "long", "name": "fold", "required": true}, {"type": "double", "name": "train_fraction", "required": true}, {"type": "string", "name": "modality", "required": false}, {"type": "string", "name": "protocol", "required": false}, {"type": "string", "name": "config", "required": false}, {"type": "string", "name": "test_set", "required": false}, {"type": "string", "name": "source", "required": false}, {"type": "string", "name": "model_kind", "required": false}, {"type": "string", "name": "not_applicable", "required": false}, {"type": "string", "name": "objective", "required": false}, {"type": "string", "name": "applies_to", "required": false}, {"type": "string", "name": "test_people", "required": false}, {"type": "string", "name": "pseudonym_key", "required": false}, {"type": "string", "name": "settings", "required": false}, {"type": "string", "name": "test_targets", "required": false}, {"type": "string", "name": "model_citation", "required": false}, {"type": "boolean", "name": "deterministic", "required": true}, {"type": "boolean", "name": "floor_only", "required": true}, {"type": "boolean", "name": "at_chance", "required": true}, {"type": "boolean", "name": "core", "required": true}, {"type": "boolean", "name": "overlap", "required": true}, {"type": "double", "name": "sd", "required": false}, {"type": "double", "name": "n", "required": false}, {"type": "double", "name": "n_total_params", "required": false}, {"type": "double", "name": "n_trainable_params", "required": false}, {"type": "double", "name": "training_time_s", "required": false}, {"type": "double", "name": "peak_cpu_memory_mb", "required": false}, {"type": "long", "name": "start_time", "required": true}, {"type": "string", "name": "task_settings", "required": false}, {"type": "string", "name": "libraries", "required": false}]}','{"num_rows": 7, "num_elements": 259}');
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
INSERT INTO "experiments" VALUES(0,'Default','file:///FOLDER/mlruns/0','active',1798920773472,1798920773472,'default');
INSERT INTO "experiments" VALUES(1,'cortally','file:///FOLDER/mlartifacts/134d6181d4f5','active',1798920773475,1798920773475,'default');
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
INSERT INTO "input_tags" VALUES('b4231e4e2d6a48309a006ab684f5ce69','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('4e68f26581fa4c53b1948415090d2167','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('36576a650a0e4327b289cca463ad69a6','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('308118ce8d4e48838ef8c6333e1a30b4','mlflow.data.context','training');
INSERT INTO "input_tags" VALUES('c89dcbddca944522b8469c3186a65791','mlflow.data.context','training');
CREATE TABLE inputs (
	input_uuid VARCHAR(36) NOT NULL, 
	source_type VARCHAR(36) NOT NULL, 
	source_id VARCHAR(36) NOT NULL, 
	destination_type VARCHAR(36) NOT NULL, 
	destination_id VARCHAR(36) NOT NULL, step BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT inputs_pk PRIMARY KEY (source_type, source_id, destination_type, destination_id)
);
INSERT INTO "inputs" VALUES('b4231e4e2d6a48309a006ab684f5ce69','DATASET','303934b17aae4183b17ece6efdb6a8d0','RUN','3d46fd89443e4412b3bc89fd00c51ef8',0);
INSERT INTO "inputs" VALUES('4e68f26581fa4c53b1948415090d2167','DATASET','303934b17aae4183b17ece6efdb6a8d0','RUN','90425b81f8ea4dffaa316299e9f77e03',0);
INSERT INTO "inputs" VALUES('36576a650a0e4327b289cca463ad69a6','DATASET','303934b17aae4183b17ece6efdb6a8d0','RUN','863f7cbcf71c4649888a6d2973162845',0);
INSERT INTO "inputs" VALUES('308118ce8d4e48838ef8c6333e1a30b4','DATASET','303934b17aae4183b17ece6efdb6a8d0','RUN','0a9209b16d4a4928873f67435901b160',0);
INSERT INTO "inputs" VALUES('c89dcbddca944522b8469c3186a65791','DATASET','303934b17aae4183b17ece6efdb6a8d0','RUN','e3165382730a4c188d34a0e42b931db6',0);
INSERT INTO "inputs" VALUES('b0a346577190462fa2b54a9aa524a34f','DATASET','5ffc0c96820c4490bdd84516b882fb48','RUN','e2810ab2b5334b94a3058f5837408eec',0);
INSERT INTO "inputs" VALUES('9d46b2f4ec5649538422bc03e32321f6','DATASET','585fc620eb5b4c619643be149e3635c0','RUN','208c96e2617c48f98793886ce53292ea',0);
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
INSERT INTO "latest_metrics" VALUES('val/bal_acc',0.8125,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/acc',0.8125,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/f1_score_micro',0.8125,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/f1_score_macro',8.05668016194331926271e-01,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/auroc',0.9375,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/auprc',9.45900974025974061731e-01,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/sensitivity',1.0,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/specificity',0.625,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val/loss',6.69912517070770263671e-01,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('train/loss',4.5800641179084777832e-01,1798920778669,2,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.6875,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/acc',0.6875,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.6875,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',6.76113360323886691816e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.85546875,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/auprc',8.6072085824803234999e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.875,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.5,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',8.05668016194331926271e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.9375,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',9.45900974025974061731e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',1.0,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.8125,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',8.05668016194331926271e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.9375,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',9.45900974025974061731e-01,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',1.0,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1798920778681,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('n_total_params',1202.0,1798920778684,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('n_trainable_params',1202.0,1798920778684,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('best_epoch',2.0,1798920778684,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.03626603000520844943e+00,1798920778684,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1071.07421875,1798920778684,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.59375,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/acc',0.59375,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.59375,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',5.90147783251231516921e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.64453125,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/auprc',6.53821505700085570111e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.5,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',6.86274509803921572981e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.71875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',7.52976190476190465616e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.75,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.6875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',6.86274509803921572981e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.71875,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',7.52976190476190465616e-01,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.75,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1798920778898,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.43857846000173594802e-01,1798920778901,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1073.69140625,1798920778901,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/acc',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.9453125,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/auprc',9.50844027784165324312e-01,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',0.746031746031746,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.859375,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',0.878806956931957,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.625,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.75,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',0.746031746031746,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.859375,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',0.878806956931957,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.875,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.625,1798920778955,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('training_time_s',1.04567130001669283956e-02,1798920778958,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1074.05859375,1798920778958,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',3.33333333333333314829e-01,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/auprc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/specificity',1.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',3.33333333333333314829e-01,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',1.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',3.33333333333333314829e-01,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',0.5,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',1.0,1798920779001,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('training_time_s',5.11688002006849274039e-04,1798920779003,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1074.07421875,1798920779003,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.25,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/acc',0.25,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.25,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',2.47058823529411775155e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.20703125,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/auprc',3.69781461786495957433e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/sensitivity',0.1875,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/specificity',0.3125,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/bal_acc',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/acc',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_micro',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/f1_score_macro',3.76623376623376637795e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/auroc',0.25,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/auprc',4.04546321733821767629e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/sensitivity',0.125,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_best/specificity',0.75,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/bal_acc',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/acc',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_micro',0.4375,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/f1_score_macro',3.76623376623376637795e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/auroc',0.25,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/auprc',4.04546321733821767629e-01,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/sensitivity',0.125,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('val_fair/specificity',0.75,1798920779054,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('n_total_params',1202.0,1798920779055,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('n_trainable_params',1202.0,1798920779055,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('training_time_s',6.93536800099536776542e-03,1798920779055,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('peak_cpu_memory_mb',1074.171875,1798920779055,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.1875,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('p_first',0.02294,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('rank_high',3.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('mean_rank',3.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('iqm',0.1875,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('mean_score',0.59375,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('profile_area',0.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.59375,1798920780025,0,0,'c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.375,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('p_first',0.00784,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('rank_low',2.0,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('rank_high',3.0,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('mean_rank',2.0,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('iqm',0.375,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('mean_score',0.6875,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('profile_area',6.36690798693772125327e-02,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.6875,1798920780036,0,0,'cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.75,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('p_first',0.96922,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('rank_high',2.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('mean_rank',1.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('iqm',0.75,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('mean_score',0.875,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('profile_area',1.68404430389297171677e-01,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.875,1798920780045,0,0,'5d8645a5aea249e0ada695c82331390a');
INSERT INTO "latest_metrics" VALUES('mean_normalized/handcrafted',0.1875,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('tier/handcrafted',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('p_first/handcrafted',0.02294,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_low/handcrafted',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_high/handcrafted',3.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_rank/handcrafted',3.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('iqm/handcrafted',0.1875,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('profile_area/handcrafted',0.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized/eegnet',0.375,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('tier/eegnet',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('p_first/eegnet',0.00784,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_low/eegnet',2.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_high/eegnet',3.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_rank/eegnet',2.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('iqm/eegnet',0.375,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized/ridge',0.75,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('tier/ridge',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('p_first/ridge',0.96922,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_low/ridge',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('rank_high/ridge',2.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('mean_rank/ridge',1.0,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('iqm/ridge',0.75,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1798920780054,0,0,'e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "latest_metrics" VALUES('train/loss',0.5,1798920780145,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.75,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/acc',0.75,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/f1_score_micro',0.75,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/f1_score_macro',0.75,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/auroc',0.71875,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('test/auprc',7.47023809523809534383e-01,1798920780181,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('sd',0.05,1798920780244,0,0,'37730105871a4868bc7e767db2b33c57');
INSERT INTO "latest_metrics" VALUES('n',3.0,1798920780244,0,0,'37730105871a4868bc7e767db2b33c57');
INSERT INTO "latest_metrics" VALUES('test/bal_acc',0.625,1798920780244,0,0,'37730105871a4868bc7e767db2b33c57');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.3125,1798920780288,0,0,'3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.40625,1798920780308,0,0,'90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.125,1798920780326,0,0,'863f7cbcf71c4649888a6d2973162845');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.5,1798920780345,0,0,'0a9209b16d4a4928873f67435901b160');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.75,1798920780363,0,0,'e3165382730a4c188d34a0e42b931db6');
INSERT INTO "latest_metrics" VALUES('test/zero_one_loss',0.25,1798920780380,0,0,'669f16070cb94468a54db216596d4d52');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.1875,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('mean_rank',5.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('iqm',0.1875,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('mean_score',0.59375,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('profile_area',0.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.59375,1798920780849,0,0,'c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.25,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.1,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('mean_rank',4.0,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('iqm',0.25,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('mean_score',0.625,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('profile_area',2.22763947110592233635e-02,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.625,1798920780859,0,0,'6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.375,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('mean_rank',3.0,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('iqm',0.375,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('mean_score',0.6875,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('profile_area',6.36690798693772125327e-02,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.6875,1798920780869,0,0,'a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.5,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('mean_rank',2.0,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('iqm',0.5,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('mean_score',0.75,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('profile_area',1.0145764075855992492e-01,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.75,1798920780879,0,0,'f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "latest_metrics" VALUES('mean_normalized',0.75,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('tier',1.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('rank_low',1.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('rank_high',5.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('seed_sd',0.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('mean_rank',1.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('iqm',0.75,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('mean_score',0.875,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('profile_area',1.68404430389297171677e-01,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('n_runs',1.0,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('score/simulated',0.875,1798920780888,0,0,'4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "latest_metrics" VALUES('mean_normalized/handcrafted',0.1875,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('tier/handcrafted',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_low/handcrafted',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_high/handcrafted',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_rank/handcrafted',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('iqm/handcrafted',0.1875,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('profile_area/handcrafted',0.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized/paper _published_-274d51',0.25,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('tier/paper _published_-274d51',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_low/paper _published_-274d51',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_high/paper _published_-274d51',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_rank/paper _published_-274d51',4.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('iqm/paper _published_-274d51',0.25,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('profile_area/paper _published_-274d51',2.22763947110592233635e-02,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized/eegnet',0.375,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('tier/eegnet',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_low/eegnet',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_high/eegnet',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_rank/eegnet',3.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('iqm/eegnet',0.375,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized/own',0.5,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('tier/own',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_low/own',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_high/own',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_rank/own',2.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('iqm/own',0.5,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('profile_area/own',1.0145764075855992492e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized/ridge',0.75,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('tier/ridge',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_low/ridge',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('rank_high/ridge',5.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('mean_rank/ridge',1.0,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('iqm/ridge',0.75,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
INSERT INTO "latest_metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1798920780897,0,0,'208c96e2617c48f98793886ce53292ea');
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
INSERT INTO "metrics" VALUES('val/bal_acc',0.5,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/acc',0.5,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.5,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',3.33333333333333314829e-01,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/auroc',0.90625,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/auprc',9.18222402597402620472e-01,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/specificity',0.0,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/loss',6.82229191064834594726e-01,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('train/loss',7.334003448486328125e-01,1798920778640,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val/bal_acc',0.6875,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/acc',0.6875,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.6875,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',6.5367965367965363832e-01,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/auroc',0.9375,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/auprc',9.45900974025974061731e-01,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/specificity',0.375,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/loss',6.72555506229400634765e-01,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('train/loss',5.04195094108581542968e-01,1798920778655,'3d46fd89443e4412b3bc89fd00c51ef8',1,0);
INSERT INTO "metrics" VALUES('val/bal_acc',0.8125,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/acc',0.8125,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/f1_score_micro',0.8125,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/f1_score_macro',8.05668016194331926271e-01,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/auroc',0.9375,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/auprc',9.45900974025974061731e-01,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/sensitivity',1.0,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/specificity',0.625,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('val/loss',6.69912517070770263671e-01,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('train/loss',4.5800641179084777832e-01,1798920778669,'3d46fd89443e4412b3bc89fd00c51ef8',2,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.6875,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.6875,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.6875,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',6.76113360323886691816e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.85546875,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/auprc',8.6072085824803234999e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.875,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.5,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',8.05668016194331926271e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.9375,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',9.45900974025974061731e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',1.0,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.8125,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',8.05668016194331926271e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.9375,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',9.45900974025974061731e-01,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',1.0,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1798920778681,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('n_total_params',1202.0,1798920778684,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('n_trainable_params',1202.0,1798920778684,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('best_epoch',2.0,1798920778684,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.03626603000520844943e+00,1798920778684,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1071.07421875,1798920778684,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.59375,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.59375,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.59375,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',5.90147783251231516921e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.64453125,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/auprc',6.53821505700085570111e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.5,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',6.86274509803921572981e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.71875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',7.52976190476190465616e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.75,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.6875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',6.86274509803921572981e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.71875,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',7.52976190476190465616e-01,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.75,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1798920778898,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.43857846000173594802e-01,1798920778901,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1073.69140625,1798920778901,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.9453125,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/auprc',9.50844027784165324312e-01,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',0.746031746031746,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.859375,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',0.878806956931957,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.625,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.75,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',0.746031746031746,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.859375,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',0.878806956931957,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.875,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.625,1798920778955,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('training_time_s',1.04567130001669283956e-02,1798920778958,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1074.05859375,1798920778958,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',3.33333333333333314829e-01,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/auprc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/specificity',1.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',3.33333333333333314829e-01,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',1.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',3.33333333333333314829e-01,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',0.5,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',1.0,1798920779001,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('training_time_s',5.11688002006849274039e-04,1798920779003,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1074.07421875,1798920779003,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.25,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.25,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.25,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',2.47058823529411775155e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.20703125,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/auprc',3.69781461786495957433e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/sensitivity',0.1875,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/specificity',0.3125,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/bal_acc',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/acc',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_micro',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/f1_score_macro',3.76623376623376637795e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/auroc',0.25,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/auprc',4.04546321733821767629e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/sensitivity',0.125,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_best/specificity',0.75,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/bal_acc',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/acc',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_micro',0.4375,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/f1_score_macro',3.76623376623376637795e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/auroc',0.25,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/auprc',4.04546321733821767629e-01,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/sensitivity',0.125,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('val_fair/specificity',0.75,1798920779054,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('n_total_params',1202.0,1798920779055,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('n_trainable_params',1202.0,1798920779055,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('training_time_s',6.93536800099536776542e-03,1798920779055,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('peak_cpu_memory_mb',1074.171875,1798920779055,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.1875,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('p_first',0.02294,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('rank_high',3.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('mean_rank',3.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('iqm',0.1875,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.59375,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('profile_area',0.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.59375,1798920780025,'c337169c60304ccf9f8f6dcae51762f9',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.375,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('p_first',0.00784,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('rank_low',2.0,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('rank_high',3.0,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('mean_rank',2.0,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('iqm',0.375,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.6875,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('profile_area',6.36690798693772125327e-02,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.6875,1798920780036,'cab0a2bacbdb40baa40ddf337665652a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.75,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('p_first',0.96922,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('rank_high',2.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('mean_rank',1.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('iqm',0.75,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.875,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.68404430389297171677e-01,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.875,1798920780045,'5d8645a5aea249e0ada695c82331390a',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/handcrafted',0.1875,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('tier/handcrafted',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('p_first/handcrafted',0.02294,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_low/handcrafted',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_high/handcrafted',3.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_rank/handcrafted',3.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('iqm/handcrafted',0.1875,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('profile_area/handcrafted',0.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/eegnet',0.375,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('tier/eegnet',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('p_first/eegnet',0.00784,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_low/eegnet',2.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_high/eegnet',3.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_rank/eegnet',2.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('iqm/eegnet',0.375,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/ridge',0.75,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('tier/ridge',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('p_first/ridge',0.96922,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_low/ridge',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('rank_high/ridge',2.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('mean_rank/ridge',1.0,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('iqm/ridge',0.75,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1798920780054,'e2810ab2b5334b94a3058f5837408eec',0,0);
INSERT INTO "metrics" VALUES('train/loss',0.5,1798920780145,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.75,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/acc',0.75,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_micro',0.75,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/f1_score_macro',0.75,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/auroc',0.71875,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('test/auprc',7.47023809523809534383e-01,1798920780181,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('sd',0.05,1798920780244,'37730105871a4868bc7e767db2b33c57',0,0);
INSERT INTO "metrics" VALUES('n',3.0,1798920780244,'37730105871a4868bc7e767db2b33c57',0,0);
INSERT INTO "metrics" VALUES('test/bal_acc',0.625,1798920780244,'37730105871a4868bc7e767db2b33c57',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.3125,1798920780288,'3d46fd89443e4412b3bc89fd00c51ef8',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.40625,1798920780308,'90425b81f8ea4dffaa316299e9f77e03',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.125,1798920780326,'863f7cbcf71c4649888a6d2973162845',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.5,1798920780345,'0a9209b16d4a4928873f67435901b160',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.75,1798920780363,'e3165382730a4c188d34a0e42b931db6',0,0);
INSERT INTO "metrics" VALUES('test/zero_one_loss',0.25,1798920780380,'669f16070cb94468a54db216596d4d52',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.1875,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-2.77511865651926814546e-01,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',6.52511865651926870057e-01,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('mean_rank',5.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('iqm',0.1875,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.59375,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('profile_area',0.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.59375,1798920780849,'c798d0bfcb4e47d19c69c400c7ce4ab5',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.25,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.1,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('mean_rank',4.0,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('iqm',0.25,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.625,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('profile_area',2.22763947110592233635e-02,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.625,1798920780859,'6eeb0d6d3c41435592574c030f4eff7e',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.375,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',-1.47771114472157183428e-02,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',7.64777111447215718342e-01,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('mean_rank',3.0,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('iqm',0.375,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.6875,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('profile_area',6.36690798693772125327e-02,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.6875,1798920780869,'a54fac2a0ce949b1aaa0bd54a4fcda91',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.5,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('mean_rank',2.0,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('iqm',0.5,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.75,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.0145764075855992492e-01,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.75,1798920780879,'f75cf05d4d5c470e96424b66efb298a1',0,0);
INSERT INTO "metrics" VALUES('mean_normalized',0.75,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low',5.29528960438267581878e-01,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high',9.70471039561732418121e-01,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('tier',1.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('rank_low',1.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('rank_high',5.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('seed_sd',0.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('mean_rank',1.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('iqm',0.75,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('mean_score',0.875,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('profile_area',1.68404430389297171677e-01,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('n_runs',1.0,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('score/simulated',0.875,1798920780888,'4313c2709d5a43c4a985113de1f5927d',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/handcrafted',0.1875,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/handcrafted',-2.77511865651926814546e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/handcrafted',6.52511865651926870057e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('tier/handcrafted',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_low/handcrafted',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_high/handcrafted',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_rank/handcrafted',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('iqm/handcrafted',0.1875,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('profile_area/handcrafted',0.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/paper _published_-274d51',0.25,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('tier/paper _published_-274d51',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_low/paper _published_-274d51',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_high/paper _published_-274d51',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_rank/paper _published_-274d51',4.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('iqm/paper _published_-274d51',0.25,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('profile_area/paper _published_-274d51',2.22763947110592233635e-02,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/eegnet',0.375,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/eegnet',-1.47771114472157183428e-02,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/eegnet',7.64777111447215718342e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('tier/eegnet',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_low/eegnet',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_high/eegnet',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_rank/eegnet',3.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('iqm/eegnet',0.375,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('profile_area/eegnet',6.36690798693772125327e-02,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/own',0.5,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('tier/own',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_low/own',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_high/own',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_rank/own',2.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('iqm/own',0.5,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('profile_area/own',1.0145764075855992492e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized/ridge',0.75,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_low/ridge',5.29528960438267581878e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_normalized_high/ridge',9.70471039561732418121e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('tier/ridge',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_low/ridge',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('rank_high/ridge',5.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('mean_rank/ridge',1.0,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('iqm/ridge',0.75,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
INSERT INTO "metrics" VALUES('profile_area/ridge',1.68404430389297171677e-01,1798920780897,'208c96e2617c48f98793886ce53292ea',0,0);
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
INSERT INTO "params" VALUES('cortally.split','cross_subject','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.window_s','1.0','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.n_channels','2','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.n_train','32','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.n_test','32','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.lr','0.01','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.weight_decay','0.05','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.batch_size','8','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.max_epochs','3','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.patience','5','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.device','cpu','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.precision','float32','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "params" VALUES('cortally.split','cross_subject','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.window_s','1.0','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.n_channels','2','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.n_train','32','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.n_test','32','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.device','cpu','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "params" VALUES('cortally.split','cross_subject','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.window_s','1.0','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.n_channels','2','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.n_train','32','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.n_test','32','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.device','cpu','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "params" VALUES('cortally.split','cross_subject','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.window_s','1.0','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.n_channels','2','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.n_train','32','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.n_test','32','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.device','cpu','0a9209b16d4a4928873f67435901b160');
INSERT INTO "params" VALUES('cortally.split','cross_subject','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.window_s','1.0','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.sfreq','64.0','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.n_channels','2','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.n_train','32','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.n_test','32','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.device','cpu','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "params" VALUES('cortally.rope','0.01','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.ties','average','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.alpha','0.05','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.n_bootstrap','10000','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.n_draws','50000','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.random_state','0','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.missing','raise','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.normalization','auto','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "params" VALUES('cortally.rope','0.01','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.ties','average','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.alpha','0.05','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.n_bootstrap','10000','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.n_draws','50000','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.random_state','0','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.missing','raise','208c96e2617c48f98793886ce53292ea');
INSERT INTO "params" VALUES('cortally.normalization','auto','208c96e2617c48f98793886ce53292ea');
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
	CONSTRAINT runs_lifecycle_stage CHECK (lifecycle_stage IN ('active', 'deleted')), 
	CONSTRAINT source_type CHECK (source_type IN ('NOTEBOOK', 'JOB', 'LOCAL', 'UNKNOWN', 'PROJECT')), 
	FOREIGN KEY(experiment_id) REFERENCES experiments (experiment_id), 
	CHECK (status IN ('SCHEDULED', 'FAILED', 'FINISHED', 'RUNNING', 'KILLED'))
);
INSERT INTO "runs" VALUES('e2810ab2b5334b94a3058f5837408eec','benchmark','UNKNOWN','','','someone','FINISHED',1798920777593,1798920780066,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/e2810ab2b5334b94a3058f5837408eec/artifacts',1,NULL);
INSERT INTO "runs" VALUES('3d46fd89443e4412b3bc89fd00c51ef8','eegnet simulated seed 33','UNKNOWN','','','someone','FINISHED',1798920777612,1798920778684,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/3d46fd89443e4412b3bc89fd00c51ef8/artifacts',1,NULL);
INSERT INTO "runs" VALUES('90425b81f8ea4dffaa316299e9f77e03','handcrafted simulated seed 33','UNKNOWN','','','someone','FINISHED',1798920778724,1798920778901,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/90425b81f8ea4dffaa316299e9f77e03/artifacts',1,NULL);
INSERT INTO "runs" VALUES('863f7cbcf71c4649888a6d2973162845','ridge simulated seed 33','UNKNOWN','','','someone','FINISHED',1798920778931,1798920778958,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/863f7cbcf71c4649888a6d2973162845/artifacts',1,NULL);
INSERT INTO "runs" VALUES('0a9209b16d4a4928873f67435901b160','dummy simulated seed 33','UNKNOWN','','','someone','FINISHED',1798920778987,1798920779003,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/0a9209b16d4a4928873f67435901b160/artifacts',1,NULL);
INSERT INTO "runs" VALUES('e3165382730a4c188d34a0e42b931db6','chance simulated seed 33','UNKNOWN','','','someone','FINISHED',1798920779031,1798920779055,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/e3165382730a4c188d34a0e42b931db6/artifacts',1,NULL);
INSERT INTO "runs" VALUES('c337169c60304ccf9f8f6dcae51762f9','handcrafted','UNKNOWN','','','someone','FINISHED',1798920780021,1798920780029,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/c337169c60304ccf9f8f6dcae51762f9/artifacts',1,NULL);
INSERT INTO "runs" VALUES('cab0a2bacbdb40baa40ddf337665652a','eegnet','UNKNOWN','','','someone','FINISHED',1798920780032,1798920780039,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/cab0a2bacbdb40baa40ddf337665652a/artifacts',1,NULL);
INSERT INTO "runs" VALUES('5d8645a5aea249e0ada695c82331390a','ridge','UNKNOWN','','','someone','FINISHED',1798920780042,1798920780050,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/5d8645a5aea249e0ada695c82331390a/artifacts',1,NULL);
INSERT INTO "runs" VALUES('669f16070cb94468a54db216596d4d52','own simulated seed 0','UNKNOWN','','','someone','FINISHED',1798920780133,1798920780183,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/669f16070cb94468a54db216596d4d52/artifacts',1,NULL);
INSERT INTO "runs" VALUES('37730105871a4868bc7e767db2b33c57','paper simulated','UNKNOWN','','','someone','FINISHED',1798920780240,1798920780249,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/37730105871a4868bc7e767db2b33c57/artifacts',1,NULL);
INSERT INTO "runs" VALUES('208c96e2617c48f98793886ce53292ea','benchmark','UNKNOWN','','','someone','FINISHED',1798920780547,1798920780908,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/208c96e2617c48f98793886ce53292ea/artifacts',1,NULL);
INSERT INTO "runs" VALUES('c798d0bfcb4e47d19c69c400c7ce4ab5','handcrafted','UNKNOWN','','','someone','FINISHED',1798920780844,1798920780853,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/c798d0bfcb4e47d19c69c400c7ce4ab5/artifacts',1,NULL);
INSERT INTO "runs" VALUES('6eeb0d6d3c41435592574c030f4eff7e','paper (published)','UNKNOWN','','','someone','FINISHED',1798920780856,1798920780863,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/6eeb0d6d3c41435592574c030f4eff7e/artifacts',1,NULL);
INSERT INTO "runs" VALUES('a54fac2a0ce949b1aaa0bd54a4fcda91','eegnet','UNKNOWN','','','someone','FINISHED',1798920780865,1798920780873,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/a54fac2a0ce949b1aaa0bd54a4fcda91/artifacts',1,NULL);
INSERT INTO "runs" VALUES('f75cf05d4d5c470e96424b66efb298a1','own','UNKNOWN','','','someone','FINISHED',1798920780876,1798920780882,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/f75cf05d4d5c470e96424b66efb298a1/artifacts',1,NULL);
INSERT INTO "runs" VALUES('4313c2709d5a43c4a985113de1f5927d','ridge','UNKNOWN','','','someone','FINISHED',1798920780885,1798920780892,'','active','file:///FOLDER/mlartifacts/134d6181d4f5/4313c2709d5a43c4a985113de1f5927d/artifacts',1,NULL);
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
INSERT INTO "tags" VALUES('mlflow.user','someone','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('cortally.schema','1','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('cortally.kind','benchmark','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('mlflow.runName','benchmark','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('mlflow.user','someone','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.schema','1','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.kind','train','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.task_settings','{"lr":0.01,"weight_decay":0.05,"batch_size":8,"max_epochs":3,"patience":5,"clip_norm":1.0,"warmup":0.1,"label_smoothing":0.0,"class_weights":false,"sampler":null,"loss_scale":1.0,"monitor":null,"max_hours_per_epoch":null,"precision":"auto","notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.model_hash','fb7c263247e2','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.fixes_known','5','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.model_citation','Lawhern et al. (2018). EEGNet: a compact convolutional neural network for EEG-based brain–computer interfaces. Journal of Neural Engineering 15(5):056013','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.objective','binary','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.applies_to','eeg meg binary multiclass multilabel regression retrieval','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.task','simulated','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.model','eegnet','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.seed','33','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.modality','eeg','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.model_kind','task_specific','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.fold','0','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.config','cb1a2b20758e97df3dc30750645f82afd957538dd0f580577ebb9b5092b2fea9','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.key','b17f9a05a68cd113a7c813e16c1854141693c4d0062605cdbd34f79aa2a9aec9','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.libraries','braindecode 1.8','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet simulated seed 33','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('mlflow.user','someone','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.schema','1','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.kind','train','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"long_filter":"refuse"}','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.settings','clamp=null','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.model_hash','adb962c9f80b','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.fixes_known','5','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.objective','binary','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.applies_to','eeg meg binary multiclass multilabel regression retrieval','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.task','simulated','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.seed','33','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.modality','eeg','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.fold','0','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.config','e70eb57769e62fd64086ef7ed70dee0f27c7ecc6b24134b166f8d400a10f6e11','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.key','307704b8058ed1ae3ba481a58cb94536e30b1dac162d54f4ddae08cf4c889df8','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.libraries','pyriemann 0.12, scikit-learn 1.9','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.deterministic','true','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted simulated seed 33','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.at_chance','true','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('mlflow.note.content','This run did not beat chance: its balanced accuracy is 0.594, and shuffled labels reach 0.656 one time in 20. Check the labels, the window and the band. This model''s features may also not hold the signal.','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('mlflow.user','someone','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.schema','1','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.kind','train','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.model_hash','9e892a25db36','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.fixes_known','5','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.objective','binary','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.task','simulated','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.model','ridge','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.seed','33','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.modality','eeg','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.fold','0','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.config','256dc8fe0f08f903f52933094e0b742454cb823c87cfb46d70d0f7eb15bc2571','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.key','ea86d733315de018d971252681aa8270eef69c552eeea841a77ca32d65b6b607','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.libraries','scikit-learn 1.9','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.deterministic','true','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('mlflow.runName','ridge simulated seed 33','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('mlflow.user','someone','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.schema','1','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.kind','train','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.model_hash','9b35a7fa3a9a','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.fixes_known','5','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.objective','binary','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.task','simulated','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.model','dummy','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.seed','33','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.modality','eeg','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.fold','0','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.config','3cf45a2632661637a53dfdb7b1ab41df756407e1bc3ab839feb390c53d916767','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.key','5a8fb57ca0266bee43405f3c0d9095671a784098b469f58c3b7c4e7ff0a67b47','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.libraries','none','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.deterministic','true','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.floor_only','true','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('mlflow.runName','dummy simulated seed 33','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('mlflow.user','someone','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.schema','1','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.kind','train','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.task_settings','{"notch":null,"highpass":1.0,"lowpass":null,"sfreq":64.0,"detrend":false,"scaler":"robust","factor":1.0,"baseline":true,"clamp":20.0,"long_filter":"refuse"}','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.model_hash','0fa457247118','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.fixes_known','5','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.objective','binary','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.task','simulated','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.model','chance','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.seed','33','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.modality','eeg','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.model_kind','baseline','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.fold','0','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.train_fraction','1.0','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.protocol','49957e35f342bd156ca4a2b3d3fb1f0208df8fa64d7266ade8532ba341891366','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.config','42abf0de82cdc022763cdd4a5f500fd61094aa393c74747853a21780326e049e','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.definition','91762d626383a052108e28b65c89ffa195d86b63151e0328ecafea8e684bbfa6','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.key','9bcfa78e13c5051d54a1b62339e4a8f6487a375494386638103589406d13adb6','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.libraries','braindecode 1.8','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.floor_only','true','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.not_applicable','fmri_linear fmri_mlp lagged_ridge','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('mlflow.runName','chance simulated seed 33','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('mlflow.user','someone','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('cortally.schema','1','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('cortally.kind','summary','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted','c337169c60304ccf9f8f6dcae51762f9');
INSERT INTO "tags" VALUES('mlflow.user','someone','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('cortally.schema','1','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('cortally.kind','summary','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('cortally.model','eegnet','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet','cab0a2bacbdb40baa40ddf337665652a');
INSERT INTO "tags" VALUES('mlflow.user','someone','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('cortally.schema','1','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('cortally.kind','summary','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('mlflow.parentRunId','e2810ab2b5334b94a3058f5837408eec','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('cortally.model','ridge','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('mlflow.runName','ridge','5d8645a5aea249e0ada695c82331390a');
INSERT INTO "tags" VALUES('mlflow.note.content','These data cannot separate ridge and handcrafted. ridge leads handcrafted by 0.562 (95% interval -0.154 to 1.279). The interval holds for later trials of the same people, with the models as they were trained here.

| model&emsp;&emsp;&emsp;&emsp; | mean_normalized&emsp; | mean_normalized_low&emsp; | mean_normalized_high&emsp; | tier&emsp; | p_first&emsp; | mean_score&emsp; | mean_rank&emsp; | n_runs&emsp; | settings&emsp;&emsp; |
| --- | --: | --: | --: | --: | --: | --: | --: | --: | --- |
| ridge | 0.750 | 0.530 | 0.970 | 1 | 0.969 | 0.875 | 1.000 | 1 |  |
| eegnet | 0.375 | -0.015 | 0.765 | 1 | 0.008 | 0.688 | 2.000 | 1 |  |
| handcrafted | 0.188 | -0.278 | 0.653 | 1 | 0.023 | 0.594 | 3.000 | 1 | clamp=null |

- Not above chance: handcrafted in 1 of 1 run.

`inputs.json` lists every score that was read. This filter finds these runs:

`` attributes.run_id IN (''e3165382730a4c188d34a0e42b931db6'', ''0a9209b16d4a4928873f67435901b160'', ''3d46fd89443e4412b3bc89fd00c51ef8'', ''90425b81f8ea4dffaa316299e9f77e03'', ''863f7cbcf71c4649888a6d2973162845'') ``','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('cortally.inputs','inputs.json','e2810ab2b5334b94a3058f5837408eec');
INSERT INTO "tags" VALUES('mlflow.user','someone','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.schema','1','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.kind','train','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.task','simulated','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.model','own','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.seed','0','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('mlflow.runName','own simulated seed 0','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.test_set','00409fb2a70ec122','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.test_order','3200b9c544453084','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.test_people','551f2a23461b516e','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.test_targets','32:00409fb2a70ec122','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.loop','6dd3e2d2015d','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.pseudonym_key','b711756b','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('mlflow.user','someone','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.schema','1','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.kind','import','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.model','paper','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.task','simulated','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.dataset','simulated','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.source','published','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.key','71346aa277a0c6a4e18f918ff6811f5bb2c46ee9c9f0b75e77479118cd2974ed','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.imported_from','file published.csv #f0dc3749','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('mlflow.runName','paper simulated','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.metric','test/bal_acc','37730105871a4868bc7e767db2b33c57');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','3d46fd89443e4412b3bc89fd00c51ef8');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','90425b81f8ea4dffaa316299e9f77e03');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','863f7cbcf71c4649888a6d2973162845');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','0a9209b16d4a4928873f67435901b160');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','e3165382730a4c188d34a0e42b931db6');
INSERT INTO "tags" VALUES('cortally.rescored.zero_one_loss','sklearn.metrics._classification:zero_one_loss(labels)','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('cortally.direction.zero_one_loss','min','669f16070cb94468a54db216596d4d52');
INSERT INTO "tags" VALUES('mlflow.user','someone','208c96e2617c48f98793886ce53292ea');
INSERT INTO "tags" VALUES('cortally.schema','1','208c96e2617c48f98793886ce53292ea');
INSERT INTO "tags" VALUES('cortally.kind','benchmark','208c96e2617c48f98793886ce53292ea');
INSERT INTO "tags" VALUES('mlflow.runName','benchmark','208c96e2617c48f98793886ce53292ea');
INSERT INTO "tags" VALUES('mlflow.user','someone','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('cortally.schema','1','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('cortally.kind','summary','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('mlflow.parentRunId','208c96e2617c48f98793886ce53292ea','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('cortally.model','handcrafted','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('cortally.source','local','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('mlflow.runName','handcrafted','c798d0bfcb4e47d19c69c400c7ce4ab5');
INSERT INTO "tags" VALUES('mlflow.user','someone','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('cortally.schema','1','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('cortally.kind','summary','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('mlflow.parentRunId','208c96e2617c48f98793886ce53292ea','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('cortally.model','paper (published)','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('cortally.source','published, unchecked','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('mlflow.runName','paper (published)','6eeb0d6d3c41435592574c030f4eff7e');
INSERT INTO "tags" VALUES('mlflow.user','someone','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('cortally.schema','1','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('cortally.kind','summary','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('mlflow.parentRunId','208c96e2617c48f98793886ce53292ea','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('cortally.model','eegnet','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('cortally.source','local','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('mlflow.runName','eegnet','a54fac2a0ce949b1aaa0bd54a4fcda91');
INSERT INTO "tags" VALUES('mlflow.user','someone','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('cortally.schema','1','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('cortally.kind','summary','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('mlflow.parentRunId','208c96e2617c48f98793886ce53292ea','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('cortally.model','own','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('cortally.source','local','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('mlflow.runName','own','f75cf05d4d5c470e96424b66efb298a1');
INSERT INTO "tags" VALUES('mlflow.user','someone','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('cortally.schema','1','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('cortally.kind','summary','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('mlflow.parentRunId','208c96e2617c48f98793886ce53292ea','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('cortally.model','ridge','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('cortally.source','local','4313c2709d5a43c4a985113de1f5927d');
INSERT INTO "tags" VALUES('mlflow.runName','ridge','4313c2709d5a43c4a985113de1f5927d');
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

`` attributes.run_id IN (''e3165382730a4c188d34a0e42b931db6'', ''0a9209b16d4a4928873f67435901b160'', ''3d46fd89443e4412b3bc89fd00c51ef8'', ''90425b81f8ea4dffaa316299e9f77e03'', ''669f16070cb94468a54db216596d4d52'', ''37730105871a4868bc7e767db2b33c57'', ''863f7cbcf71c4649888a6d2973162845'') ``','208c96e2617c48f98793886ce53292ea');
INSERT INTO "tags" VALUES('cortally.inputs','inputs.json','208c96e2617c48f98793886ce53292ea');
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
CREATE INDEX index_datasets_experiment_id_dataset_source_type ON datasets (experiment_id, dataset_source_type);
CREATE INDEX index_datasets_dataset_uuid ON datasets (dataset_uuid);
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
CREATE INDEX index_model_definitions_provider ON model_definitions (provider);
CREATE INDEX index_model_definitions_secret_id ON model_definitions (secret_id);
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
CREATE INDEX index_assessments_assessment_type ON assessments (assessment_type);
CREATE INDEX index_assessments_run_id_created_timestamp ON assessments (run_id, created_timestamp);
CREATE INDEX index_assessments_last_updated_timestamp ON assessments (last_updated_timestamp);
CREATE INDEX index_assessments_trace_id_created_timestamp ON assessments (trace_id, created_timestamp);
CREATE INDEX index_spans_experiment_id_type_status ON spans (experiment_id, type, status);
CREATE INDEX index_spans_experiment_id_status_type ON spans (experiment_id, status, type);
CREATE INDEX index_spans_experiment_id_start_time ON spans (experiment_id, start_time_unix_nano);
CREATE INDEX index_spans_experiment_id_duration ON spans (experiment_id, duration_ns);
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
