clfuse_test(session clfuse_ops)
