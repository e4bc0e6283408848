"""`pointdet train`."""

from argparse import ArgumentParser, Namespace

from .options import add_runner_arguments, build_runner, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="continue from a checkpoint (default: the latest in the work directory)",
    )
    parser.add_argument(
        "--finetune", metavar="CHECKPOINT", help="start from those of its weights that fit"
    )
    parser.add_argument(
        "--amp", action="store_true", help="mixed precision: float16 on a GPU, bfloat16 on a CPU"
    )
    parser.add_argument("--amp-dtype", choices=["float16", "bfloat16"], help="implies --amp")
    parser.add_argument("--tensorboard", action="store_true", help="log to TensorBoard too")
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the learning rate to the batch size"
    )
    parser.add_argument(
        "--sync_bn",
        choices=["none", "torch", "mmcv"],
        default="none",
        help="share BatchNorm statistics",
    )


def run(options: Namespace) -> None:
    from ..engine.devices import choose_device

    config = load_config(options)
    if options.amp or options.amp_dtype:
        if choose_device(options.device or config.get("device")).type != "cpu":
            dtype = options.amp_dtype or config.optim_wrapper.get("dtype")
            config.optim_wrapper.update(type="AmpOptimWrapper", dtype=dtype)
        elif options.amp_dtype == "float16":
            raise SystemExit(
                "float16 needs a GPU, and this run is on the CPU: use --amp-dtype bfloat16"
            )
        else:
            config.optim_wrapper.type = "mmdet3d.CpuAmpOptimWrapper"
    if options.auto_scale_lr:
        if "base_batch_size" not in config.get("auto_scale_lr", {}):
            raise SystemExit("--auto-scale-lr needs auto_scale_lr.base_batch_size in the config")
        config.auto_scale_lr.enable = True
    if options.sync_bn != "none":
        config.sync_bn = options.sync_bn
    if options.tensorboard:
        visualizer = config.setdefault("visualizer", {"type": "Visualizer", "name": "visualizer"})
        backends = visualizer.get("vis_backends", [{"type": "LocalVisBackend"}])
        config.visualizer["vis_backends"] = [*backends, {"type": "TensorboardVisBackend"}]
    if options.finetune:
        config.load_from = options.finetune
    if options.resume:
        config.resume = True
        config.start_from = config.get("load_from")  # if there is nothing to resume
        config.load_from = None if options.resume == "auto" else options.resume
    build_runner(config, options).train()
